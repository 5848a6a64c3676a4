"""Calls a gateway with the official clients, and fails unless each reads its reply or its error."""

import sys
from collections.abc import Callable

import anthropic
import openai
from anthropic.types import MessageParam
from openai.types.chat import ChatCompletionMessageParam

URL = sys.argv[1]
CHAT: list[ChatCompletionMessageParam] = [{"role": "user", "content": "Hi"}]
TURNS: list[MessageParam] = [{"role": "user", "content": "Hi"}]


def raises(kind: type[Exception], words: str, call: Callable[[], object]) -> None:
    try:
        call()
    except kind as error:
        assert words in str(error), error
    else:
        raise AssertionError(f"no {kind.__name__}")


gpt = openai.OpenAI(base_url=f"{URL}/v1", api_key="acme-key", max_retries=0)
chat = gpt.chat.completions
assert chat.create(model="chatty", messages=CHAT).choices[0].message.content == "Hello"
chunks = chat.create(model="chatty", messages=CHAT, stream=True)
assert [chunk.choices[0].delta.content for chunk in chunks] == ["Hel", "lo"]
assert gpt.responses.create(model="responsive", input="Hi").output_text == "Hello"
events = gpt.responses.create(model="responsive", input="Hi", stream=True)
assert [it.delta for it in events if it.type == "response.output_text.delta"] == ["Hel", "lo"]
raises(openai.BadRequestError, "/v1/messages", lambda: chat.create(model="wordy", messages=CHAT))
stranger = gpt.with_options(api_key="wrong").chat.completions
raises(openai.AuthenticationError, "unknown key", lambda: stranger.create(model="", messages=CHAT))

claude = anthropic.Anthropic(base_url=URL, api_key="acme-key", max_retries=0)
block = claude.messages.create(model="wordy", max_tokens=9, messages=TURNS).content[0]
assert block.type == "text" and block.text == "Hello"
with claude.messages.stream(model="wordy", max_tokens=9, messages=TURNS) as stream:
    assert list(stream.text_stream) == ["Hel", "lo"]
    assert stream.get_final_message().usage.output_tokens == 2
raises(
    anthropic.BadRequestError,
    "/v1/chat/completions",
    lambda: claude.messages.create(model="chatty", max_tokens=9, messages=TURNS),
)
