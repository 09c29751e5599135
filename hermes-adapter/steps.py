"""Skills that load and calls that end, as events for the watch on steps. It never alters a call that does the work."""

import json
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from . import binary, host
from .binary import Json

MOST_REMEMBERED = 1000


class Steps:
    def __init__(self, ctx: Any) -> None:
        self._ctx = ctx
        self._queue = ThreadPoolExecutor(max_workers=1)
        self._sessions: dict[str, str] = {}
        # The sessions with a skill that may require steps, and why an event of theirs was lost.
        self._failures: dict[str, str | None] = {}

    def current_session(self) -> str | None:
        """A slash command is not told its session."""
        return self._sessions.get(host.conversation())

    def _post(self, session: str, task_id: str, event: str, **details: object) -> Future[Json]:
        """Events go in order, on a thread of their own, so that no tool call waits for one."""
        if "required_steps" in str(details.get("text")):
            self._failures.setdefault(session, None)
        folder = None if host.is_remote() else host.folders(task_id)[0]
        sent = self._queue.submit(
            binary.hook, "steps", {"event": event, "session": session, "folder": folder, **details}
        )
        sent.add_done_callback(lambda done: self._note(session, done.exception()))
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
        result = _result(outcome) if tool in ("terminal", "skill_view") else {}
        code = result.get("exit_code", int(outcome.get("status") == "error"))
        code = code if isinstance(code, int) and outcome.get("status") in ("ok", "error") else -1
        self._post(session, task_id, "call", tool=tool, args=binary.as_text(args), exit_code=code, subagent=is_helper)
        if tool == "skill_view" and not args.get("file_path") and isinstance(result.get("content"), str):
            self._post(session, task_id, "skill", name=str(result.get("name")), text=result["content"])

    def veto(self, session: str, task_id: str, tool: str, args: Json | None) -> str | None:
        reply = self._send(session, task_id, "before", tool=tool, args=binary.as_text(args))
        if not reply and (failure := self._failures.get(session)):
            return f"[git-shadow] The skill's required steps cannot be checked: {failure}. Retry, or call kanban_block."
        return reply.get("veto")

    def hold(self, session: str, task_id: str, answer: str) -> Json | None:
        return self._send(session, task_id, "stop", answer=answer).get("hold")

    def end(self, session: str, task_id: str, answer: str, held: str | None) -> Json:
        reply = self._send(session, task_id, "end", answer=answer, held=held)
        if failure := self._failures.get(session):
            self._failures[session] = None
            return {"notice": f"git-shadow: the skill's required steps are unverified: {failure}"}
        return reply


def _texts(value: object) -> list[str]:
    if isinstance(value, dict):
        value = [value.get("text"), value.get("content")]
    if isinstance(value, list):
        return [text for item in value for text in _texts(item)]
    return [value] if isinstance(value, str) else []


def _result(outcome: Json) -> Json:
    try:
        result = json.JSONDecoder().raw_decode(outcome["result"])[0]
    except (ValueError, KeyError, TypeError):
        return {}
    return result if isinstance(result, dict) else {}
