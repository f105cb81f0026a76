"""The OpenAI Chat Completions API, spoken by Cline to a compatible provider."""

from __future__ import annotations

import json

from . import CACHED_TOKENS, INPUT_TOKENS, OUTPUT_TOKENS, Json, Message, Request, new_id


def parse(path: str, body: Json) -> Request:
    texts: list[str] = []
    for content in (message["content"] for message in body["messages"] if message["role"] == "user"):
        texts += [content] if isinstance(content, str) else [part.get("text", "") for part in content]
    return Request(body["model"], True, texts, {tool["function"]["name"] for tool in body.get("tools", [])})


def render(request: Request, message: Message) -> list[str]:
    deltas: list[Json] = [{"role": "assistant"}]
    deltas += [{"reasoning_content": message.thinking}] if message.thinking else []
    deltas += [{"content": message.text}] if message.text else []
    for index, use in enumerate(message.tool_uses):
        function = {"name": use.name, "arguments": json.dumps(use.input)}
        deltas.append(
            {"tool_calls": [{"index": index, "id": new_id("call"), "type": "function", "function": function}]}
        )
    head = {"id": new_id("chatcmpl"), "object": "chat.completion.chunk", "created": 0, "model": request.model}
    chunks: list[Json] = [{**head, "choices": [{"index": 0, "delta": delta}]} for delta in deltas]
    ending = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if message.tool_uses else "stop"}
    usage = {
        "prompt_tokens": INPUT_TOKENS,
        "prompt_tokens_details": {"cached_tokens": CACHED_TOKENS},
        "completion_tokens": OUTPUT_TOKENS,
        "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
    }
    chunks.append({**head, "choices": [ending], "usage": usage})
    return [*(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks), "data: [DONE]\n\n"]
