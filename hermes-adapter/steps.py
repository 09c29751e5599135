"""Skills that load and calls that end, as events for the watch on steps. It never alters a call that does the work."""

import json
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from . import binary, host, responses
from .binary import Json

MOST_REMEMBERED = 1000


class Steps:
    def __init__(self, ctx: Any) -> None:
        self._ctx = ctx
        self._queue = ThreadPoolExecutor(max_workers=1)
        self._sessions: dict[str, str] = {}
        # The sessions with a skill that may require steps, and why an event of theirs was lost.
        self._failures: dict[str, str | None] = {}
        # The sessions whose latest such skill did not reach the program, which so cannot hold them to it.
        self._unloaded: set[str] = set()

    def current_session(self) -> str | None:
        """A slash command is not told its session."""
        return self._sessions.get(host.conversation())

    def _post(self, session: str, task_id: str, event: str, **details: object) -> Future[Json]:
        """Events go in order, on a thread of their own, so that no tool call waits for one."""
        requires_steps = "required_steps" in str(details.get("text"))
        if requires_steps:
            self._failures.setdefault(session, None)
        folder = None if host.is_remote() else host.folders(task_id)[0]
        sent = self._queue.submit(
            binary.hook, "steps", {"event": event, "session": session, "folder": folder, **details}
        )

        def note(done: Future[Json]) -> None:
            self._note(session, done.exception())
            if requires_steps and done.exception():
                self._unloaded.add(session)
            elif requires_steps:
                self._unloaded.discard(session)

        sent.add_done_callback(note)
        return sent

    def _note(self, session: str, error: BaseException | None) -> None:
        if error and session in self._failures:
            self._failures[session] = str(error) or repr(error)

    def _send(self, session: str, task_id: str, event: str, **details: object) -> Json:
        try:
            reply = self._post(session, task_id, event, **details).result(binary.DEADLINE)
            if reply["needs_status"]:
                command = f"{binary.remote_command(['status', '--json'])} 2>/dev/null"
                said = binary.in_terminal(self._ctx, command, task_id)[1].strip().rpartition("\n")[2]
                reply = self._post(session, task_id, event, status=json.loads(said), **details).result(binary.DEADLINE)
            return reply
        except Exception as error:
            self._note(session, error)
            return {}

    def prompted(self, session: str, task_id: str, message: object, is_new_task: bool) -> None:
        """`/skill` puts a skill into the user's message, and `-s` into the system prompt."""
        self._sessions |= dict.fromkeys([host.conversation(), ""], session)
        for table in (self._sessions, self._failures):
            for old in list(table)[:-MOST_REMEMBERED]:
                del table[old]
        text = "\n".join(_texts(message))
        if "[IMPORTANT: The" in text:
            self._post(session, task_id, "prompt", text=text, is_new_task=is_new_task)

    def called(self, session: str, task_id: str, tool: str, args: Json, outcome: Json, is_helper: bool) -> None:
        result = responses.tool_result(outcome)
        code = _exit_code(outcome, result)
        self._post(session, task_id, "call", tool=tool, args=binary.as_text(args), exit_code=code, subagent=is_helper)
        if "skill" not in tool.lower() or "name" not in args or args.get("file_path") or args.get("action"):
            return
        if isinstance(result.get("content"), str):
            self._post(session, task_id, "skill", name=str(result.get("name")), text=result["content"])
        elif not result and "required_steps" in str(outcome.get("result")):
            self._failures[session] = f"the result of {tool} cannot be read"
            self._unloaded.add(session)

    def veto(self, session: str, task_id: str, tool: str, args: Json | None) -> str | None:
        reply = self._send(session, task_id, "before", tool=tool, args=binary.as_text(args))
        if (not reply or session in self._unloaded) and (failure := self._failures.get(session)):
            return f"[git-shadow] The skill's required steps cannot be checked: {failure}. Retry, or call kanban_block."
        return reply.get("veto")

    def hold(self, session: str, task_id: str, answer: str) -> Json | None:
        return self._send(session, task_id, "stop", answer=answer).get("hold")

    def end(self, session: str, task_id: str, answer: str, held: str | None) -> Json:
        reply = self._send(session, task_id, "end", answer=answer, held=held)
        if failure := self._failures.get(session):
            if session not in self._unloaded:
                self._failures[session] = None
            return {"notice": f"git-shadow: the skill's required steps are unverified: {failure}"}
        return reply


def _texts(value: object) -> list[str]:
    if isinstance(value, dict):
        value = [value.get("text"), value.get("content")]
    if isinstance(value, list):
        return [text for item in value for text in _texts(item)]
    return [value] if isinstance(value, str) else []


def _exit_code(outcome: Json, result: Json) -> int | None:
    """Negative for a call that was refused. None for a success that names no code, so may have run nothing."""
    if outcome.get("status") not in ("ok", "error"):
        return -1
    for name in ("exit_code", "exitCode", "returncode"):
        if name in result:
            return result[name] if isinstance(result[name], int) else -1
    return 1 if outcome["status"] == "error" else None
