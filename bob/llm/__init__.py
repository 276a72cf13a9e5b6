"""The chat model. Importing this package is cheap: the model libraries load in `ChatModel.start`."""

from bob.llm.chat import ChatModel
from bob.llm.results import Completion, Parsed, Tokens, UnreadableOutput

__all__ = ["ChatModel", "Completion", "Parsed", "Tokens", "UnreadableOutput"]
