"""git-shadow for Hermes Agent: the close gate, the guard, skills' steps, and messages between signers.

The plugin holds no rule and no store. It reports each turn's events to the git-shadow program, and turns the
program's decisions into Hermes's directives.
"""

from pathlib import Path
from typing import Any

from . import commands, host, messages
from .approvals import Approvals
from .gate import Gate
from .guard import Guard
from .steps import Steps


def register(ctx: Any) -> None:
    steps, approvals = Steps(ctx), Approvals()
    gate = Gate(ctx, steps)
    guard = Guard(ctx, approvals, gate.is_subagent)
    for hook in (
        gate.pre_llm_call,
        gate.pre_tool_call,
        gate.post_tool_call,
        gate.pre_verify,
        gate.transform_llm_output,
        gate.post_llm_call,
        gate.on_session_end,
        gate.subagent_start,
        gate.subagent_stop,
        guard.pre_tool_call,
        approvals.post_approval_response,
    ):
        ctx.register_hook(hook.__name__, hook)
    ctx.register_middleware("llm_execution", gate.llm_execution)
    host.after_every_turn(gate.turn_returned)

    commands.register(ctx, steps)
    messages.register(ctx)
    skills = {"close-gate": "How to finish work under git-shadow's close gate", "loop": "How to prove a task done"}
    for name, description in skills.items():
        ctx.register_skill(name, Path(__file__).parent / "skills" / name / "SKILL.md", description)
