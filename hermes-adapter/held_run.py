"""The calls that run a hold's command. A run that outlasts one tool call is started again in the background."""

from dataclasses import dataclass

from . import host, responses
from .binary import Json

# Under a login with Claude's OAuth, Hermes offers its tools with a prefix.
PREFIXES = ("", "mcp__", "mcp_")
TERMINALS = tuple(f"{prefix}terminal" for prefix in PREFIXES)
PROCESS_TOOLS = tuple(prefix + name for prefix in PREFIXES for name in ("process", "process_manage"))
TIMED_OUT = 124
# Each takes three minutes by default, and one call of the model.
MOST_WAITS = 20


@dataclass
class HeldRun:
    command: str = ""
    is_too_long: bool = False
    must_restart: bool = False
    # While it runs in the background.
    process: str | None = None
    waits: int = 0

    def start(self, command: str, tools: responses.Tools) -> Json:
        """The arguments for the terminal."""
        self.command, self.must_restart = command, False
        if self.is_too_long and _process_tool(tools):
            return {"command": command, "background": True}
        return {"command": command, "timeout": host.longest_call()}

    def next_call(self, terminal: str, tools: responses.Tools) -> tuple[str, Json] | None:
        """What a run that has not ended needs next."""
        if not (waiter := _process_tool(tools)):
            return None
        if self.must_restart:
            return terminal, self.start(self.command, tools)
        if self.process and self.waits < MOST_WAITS:
            self.waits += 1
            return waiter, {"action": "wait", "session_id": self.process, "timeout": host.longest_call()}
        return None

    def note(self, args: Json, result: Json) -> None:
        """Takes in any call that has ended."""
        if self.command and args.get("command") == self.command:
            if args.get("background"):
                self.process = result.get("session_id")
            elif result.get("exit_code") == TIMED_OUT and not self.is_too_long:
                self.is_too_long = self.must_restart = True
        elif self.process and args.get("session_id") == self.process:
            if result.get("status") not in ("timeout", "running", None):
                self.process = None


def _process_tool(tools: responses.Tools) -> str | None:
    return next((name for name in PROCESS_TOOLS if name in tools), None)
