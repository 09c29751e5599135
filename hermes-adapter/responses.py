"""A model's response in each of Hermes's API modes: whether it is a final answer, and how to add a tool call to it."""

import json
import uuid
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

Json = dict[str, Any]
AddCall = Callable[[str, Json], None]


def _call_id() -> str:
    return f"call_{uuid.uuid4().hex[:24]}"


def _chat(response: Any) -> tuple[str, AddCall] | None:
    choice = response.choices[0]
    if choice.message.tool_calls or choice.finish_reason in ("length", "content_filter"):
        return None

    def add(tool: str, args: Json) -> None:
        function = SimpleNamespace(name=tool, arguments=json.dumps(args))
        # Gemini refuses a call that it did not sign, unless it has this mark. Hermes drops it for other models.
        unsigned = {"google": {"thought_signature": "skip_thought_signature_validator"}}
        call = SimpleNamespace(id=_call_id(), type="function", function=function, extra_content=unsigned)
        choice.message.tool_calls = [call]
        choice.finish_reason = "tool_calls"

    return choice.message.content or "", add


def _anthropic(response: Any) -> tuple[str, AddCall] | None:
    if response.stop_reason not in ("end_turn", "stop_sequence") or any(b.type == "tool_use" for b in response.content):
        return None

    def add(tool: str, args: Json) -> None:
        response.content.append(SimpleNamespace(type="tool_use", id=_call_id(), name=tool, input=args))
        response.stop_reason = "tool_use"

    return "\n".join(block.text for block in response.content if block.type == "text"), add


def _responses(response: Any) -> tuple[str, AddCall] | None:
    items = response.output or []
    if response.status != "completed" or any(item.type in ("function_call", "custom_tool_call") for item in items):
        return None
    messages = [item for item in items if item.type == "message"]
    answers = [item for item in messages if getattr(item, "phase", None) not in ("commentary", "analysis")]

    def add(tool: str, args: Json) -> None:
        call = SimpleNamespace(type="function_call", call_id=_call_id(), name=tool, arguments=json.dumps(args))
        response.output = [*items, call]

    return "\n".join(getattr(part, "text", "") for item in answers for part in item.content), add


# Hermes has put Bedrock's response into the chat shape by now.
_READERS = {
    "chat_completions": _chat,
    "bedrock_converse": _chat,
    "anthropic_messages": _anthropic,
    "codex_responses": _responses,
}


def final_answer(api_mode: str, response: Any) -> tuple[str, AddCall] | None:
    """None if the turn goes on anyway, or the response has a shape that is not known."""
    try:
        found = _READERS[api_mode](response)
    except (KeyError, AttributeError, IndexError, TypeError):
        return None
    return found if found and isinstance(found[0], str) and found[0].strip() else None


def offered_tools(request: Json) -> set[str]:
    """Calling a tool that was not offered would end the turn with an error in place of the answer."""
    tools = request.get("tools") or request.get("toolConfig", {}).get("tools") or []
    return {(tool.get("function") or tool.get("toolSpec") or tool).get("name", "") for tool in tools}
