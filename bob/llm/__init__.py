"""The chat model. Importing this package is cheap: the model libraries load in `ChatModel.start`."""

from bob.llm.chat import ChatModel
from bob.llm.results import Completion, Parsed, Tokens, UnreadableOutput
from bob.llm.turns import Call, Dialogue, ToolSpec, Turn

__all__ = ["Call", "ChatModel", "Completion", "Dialogue", "Parsed", "Tokens", "ToolSpec", "Turn", "UnreadableOutput"]
