"""Hermes's hooks, as events of the close gate.

Hermes lets the turn go on when a hook raises. So `_send` catches everything, and a turn whose events did not all
arrive ends marked as unverified.
"""

import json
import os
import re
import sys
import threading
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from . import binary, host, internals, responses
from .binary import Json
from .held_run import TERMINALS, HeldRun
from .steps import Steps

MOST_REMEMBERED = 1000
MOST_HOLDS = 3


@dataclass
class Session:
    key: str
    repositories: list[str] = field(default_factory=list)
    helpers: set[str] = field(default_factory=set)
    # Helpers may have worked since the last turn ended.
    continues: bool = False


@dataclass
class Turn:
    session: Session
    task_id: str
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    started: float = field(default_factory=time.time)
    continues: bool = False
    has_acted: bool = False
    can_run_commands: bool = True
    # Why an event was lost, in a folder with a policy.
    failure: str | None = None
    # What the model said along with its last tool calls, and the answer that was last held.
    said: str = ""
    held: str = ""
    holds: int = 0
    run: HeldRun = field(default_factory=HeldRun)
    is_held_for_steps: bool = False
    has_shown_prompt: bool = False
    inherits: bool = False
    ending: Json | None = None
    has_told_user: bool = False


class Gate:
    def __init__(self, ctx: Any, steps: Steps) -> None:
        self._ctx, self._steps = ctx, steps
        self._lock = threading.Lock()
        # By session id and by task id, since each hook gets only some of them. A helper's lead to its parent's turn.
        self._turns: dict[str, Turn] = {}
        self._parents: dict[str, str] = {}

    def _turn(self, ids: Json) -> Turn:
        """The turn that a hook's payload belongs to. Compression gives a session a new id in mid-turn."""
        keys = [ids[name] for name in ("session_id", "task_id") if ids.get(name)]
        with self._lock:
            known = [self._turns[root] for key in keys if (root := self._parents.get(key, key)) in self._turns]
            turn = known[0] if known else self._new_turn(ids)
            for key in keys:
                self._turns.setdefault(key, turn)
            return turn

    def _new_turn(self, ids: Json) -> Turn:
        session_id, task_id = ids.get("session_id") or "", ids.get("task_id") or ""
        last = self._turns.get(session_id)
        # A kanban task that is tried again keeps what its earlier runs changed, and their pins.
        task = os.environ.get("HERMES_KANBAN_TASK")
        session = last.session if last else Session(f"kanban {task}" if task else session_id or task_id)
        turn = Turn(session, task_id, continues=session.continues, has_acted=session.continues)
        session.continues = bool(session.helpers)
        for key in filter(None, (session_id, task_id)):
            self._turns.pop(key, None)
            self._turns[key] = turn
        for table in (self._turns, self._parents):
            for key in list(table)[:-MOST_REMEMBERED]:
                del table[key]
        return turn

    def is_subagent(self, ids: Json) -> bool:
        return any(ids.get(name) in self._parents for name in ("session_id", "task_id"))

    def _is_helper(self, ids: Json) -> bool:
        """A subagent's edits count in its parent's turn, which is the one that answers to the user."""
        return ids.get("session_id") in self._parents or host.is_housekeeping()

    def _send(self, turn: Turn, event: str, task_id: str | None = None, **details: object) -> Json:
        folders: list[str] = []
        try:
            folders = [] if host.is_remote() else host.folders(task_id or turn.task_id)
            message = {
                "event": event,
                "session": turn.session.key,
                "turn": turn.id,
                "started": turn.started,
                "continues": turn.continues,
                "is_retry": turn.session.key.startswith("kanban "),
                "folders": folders,
                "repositories": turn.session.repositories,
                **details,
            }
            reply = binary.decide(self._ctx, binary.as_text(message), task_id or turn.task_id)
            turn.session.repositories = sorted({*turn.session.repositories, *reply["repositories"]})
            turn.inherits = bool(reply.get("inherits"))
            return reply
        except Exception as error:
            gated = getattr(error, "gated", None)
            if gated is None:
                gated = not folders or _has_policy(folders, details)
            if gated or turn.session.repositories:
                turn.failure = turn.failure or str(error) or repr(error)
            return {}

    def pre_llm_call(self, is_first_turn: bool = False, user_message: object = "", **ids: Any) -> Json | None:
        if self._is_helper(ids):
            return None
        with self._lock:
            turn = self._new_turn(ids)
        host.probe_in_turn()
        self._steps.prompted(turn.session.key, turn.task_id, user_message, is_new_task=True)
        # A container is started only once the agent wants it, and its first tool call does the work of this event.
        context = None if host.is_remote() else self._send(turn, "start", greet=is_first_turn).get("context")
        return {"context": context} if context else None

    def pre_tool_call(self, tool_name: str = "", args: Json | None = None, **ids: Any) -> Json | None:
        if host.is_housekeeping():
            return None
        turn = self._turn(ids)
        turn.has_acted = True
        reply = self._send(turn, "before_tool", ids.get("task_id"), tool=tool_name, args=args)
        veto = reply.get("veto")
        if not reply and turn.failure and _may_complete_task(tool_name, args):
            veto = f"[git-shadow] The work is unverified: {turn.failure}. Retry, or call kanban_block with this reason."
        if not veto and _may_complete_task(tool_name, args):
            veto = self._steps.veto(turn.session.key, turn.task_id, tool_name, args)
        return {"action": "block", "message": veto} if veto else None

    def post_tool_call(self, tool_name: str = "", args: Json | None = None, **ids: Any) -> None:
        if not host.is_housekeeping():
            turn = self._turn(ids)
            turn.run.note(args or {}, responses.tool_result(ids))
            self._send(turn, "after_tool", ids.get("task_id"), tool=tool_name, args=args)
            self._steps.called(turn.session.key, turn.task_id, tool_name, args or {}, ids, self._is_helper(ids))

    def _hold(self, turn: Turn, answer: str) -> Json | None:
        holds: list[Json] = []
        if turn.has_acted and (for_checks := self._send(turn, "stop", answer=answer).get("hold")):
            holds.append(for_checks)
            turn.is_held_for_steps = False
        # Helpers that are still at work may yet do a step.
        is_due = turn.holds < MOST_HOLDS and not turn.session.helpers
        if is_due and (for_steps := self._steps.hold(turn.session.key, turn.task_id, answer)):
            turn.is_held_for_steps = not holds
            holds.append(for_steps)
        if not holds:
            return None
        turn.held, turn.holds = answer, turn.holds + 1
        return {key: gap.join(hold[key] for hold in holds) for key, gap in (("command", "; "), ("message", "\n"))}

    def llm_execution(self, request: Json, next_call: Callable[[Json], Any], api_mode: str = "", **ids: Any) -> Any:
        """Holds a final answer by adding a call of `git shadow verify` to it. This route sees every kind of edit."""
        response = next_call(request)
        if self._is_helper(ids):
            return response
        turn = self._turn(ids)
        if not turn.has_shown_prompt:
            turn.has_shown_prompt = True
            self._steps.prompted(turn.session.key, turn.task_id, responses.system_prompt(request), is_new_task=False)
        tools = responses.offered_tools(request)
        terminal = next((name for name in TERMINALS if name in tools), None)
        turn.can_run_commands = not tools or any(names & {"command", "cmd", "code"} for names in tools.values())
        if terminal and (reply := responses.read(api_mode, response)):
            # After an empty reply, Hermes may answer with what came along with the last tool calls.
            answer, turn.said = reply.text or turn.said, reply.text if reply.goes_on else ""
            if reply.goes_on:
                return response
            if unfinished := turn.run.next_call(terminal, tools):
                reply.add_call(*unfinished)
            elif answer and (hold := self._hold(turn, answer)):
                reply.add_call(terminal, turn.run.start(hold["command"], tools))
        return response

    def pre_verify(self, final_response: str = "", **ids: Any) -> Json | None:
        """For answers that the middleware could not hold. Hermes asks only after its own file tools have run."""
        if self._is_helper(ids) or not (turn := self._turn(ids)).can_run_commands:
            return None
        hold = self._hold(turn, final_response)
        return {"action": "continue", "message": hold["message"]} if hold else None

    def _end(self, turn: Turn, answer: str, cut_short: bool = False) -> Json:
        """The ending's `answer` is the agent's with all that the user must see, or None if that is nothing more."""
        if turn.ending is None:
            matters = turn.has_acted or turn.inherits
            reply = self._send(turn, "end", answer=answer, cut_short=cut_short) if matters else {}
            notice = reply.get("notice") or ""
            if turn.failure and matters and "unverified" not in notice:
                notice = f"git-shadow: this work is unverified: {turn.failure}\nhint: run `hermes shadow doctor`"
            steps = self._steps.end(
                turn.session.key, turn.task_id, answer, turn.held if turn.is_held_for_steps else None
            )
            restore = reply.get("restore") or steps.get("restore") and not notice
            notice = "\n".join(filter(None, [notice, steps.get("notice"), internals.news()]))
            parts = [turn.held if restore else "", answer, notice]
            whole = "\n\n".join(filter(None, parts))
            turn.ending = {"notice": notice, "answer": whole if whole != answer else None}
        return turn.ending

    def _tell_user(self, turn: Turn, shown: str) -> None:
        notice = self._end(turn, "", cut_short=True)["notice"]
        if notice and not turn.has_told_user and not (notice in shown and host.prints_whole_answers()):
            print(f"\n{notice}", file=sys.stderr, flush=True)
        turn.has_told_user = True

    def transform_llm_output(self, response_text: str = "", **ids: Any) -> str | None:
        return None if self._is_helper(ids) else self._end(self._turn(ids), response_text)["answer"]

    def post_llm_call(self, assistant_response: str = "", **ids: Any) -> None:
        if not self._is_helper(ids):
            self._tell_user(self._turn(ids), assistant_response)

    def on_session_end(self, **ids: Any) -> None:
        """This also comes for a turn that was interrupted, or gave no answer."""
        if not self._is_helper(ids):
            self._tell_user(self._turn(ids), "")

    def turn_returned(self, agent: Any, result: Json) -> None:
        ids = {"session_id": agent.session_id or ""}
        if self._is_helper(ids) or (turn := self._turn(ids)).ending is not None:
            return
        # Codex calls its tools past Hermes.
        turn.has_acted |= agent.api_mode == "codex_app_server"
        answer = result.get("final_response") or ""
        if whole := self._end(turn, answer, cut_short=not result.get("completed"))["answer"]:
            result["final_response"] = whole
        self._tell_user(turn, whole or answer)

    def subagent_start(
        self, parent_session_id: str = "", child_session_id: str = "", child_subagent_id: str = "", **_: Any
    ) -> None:
        session = self._turn({"session_id": parent_session_id}).session
        with self._lock:
            root = self._parents.get(parent_session_id, parent_session_id)
            self._parents.update({child: root for child in (child_session_id, child_subagent_id) if child})
            session.helpers.add(child_session_id)
            session.continues = True

    def subagent_stop(self, parent_session_id: str = "", child_session_id: str = "", **_: Any) -> None:
        turn = self._turn({"session_id": parent_session_id})
        with self._lock:
            turn.session.helpers.discard(child_session_id)
            turn.session.continues = bool(turn.session.helpers) or turn.ending is not None


# These two stand in for the program, roughly, when it does not answer.


def _has_policy(folders: list[str], details: Json) -> bool:
    words = re.findall(r"[^\s\"'\\;&|<>(),=]*/[^\s\"'\\;&|<>(),=]*", json.dumps(details.get("args"), default=str))
    places = [Path(folders[0], os.path.expanduser(word)) for word in [*folders, *words[:200]]]
    return any(os.path.lexists(folder / ".shadow.toml") for place in places for folder in (place, *place.parents))


def _may_complete_task(tool: str, args: Json | None) -> bool:
    name = f"{tool} {(args or {}).get('action')}".lower()
    text = name if "kanban" in name else f"{name} {args}"
    return "kanban" in text and ("complete" in text or "request_review" in text)
