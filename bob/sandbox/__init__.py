"""A local Slack for the demo and the tests. An unmodified Bolt app reaches it over the Web API and Socket Mode."""

from .api.faults import Hold
from .errors import SandboxError
from .model import Call, Channel, Message, Person, View
from .server import Sandbox
from .sockets import Envelope

__all__ = ["Call", "Channel", "Envelope", "Hold", "Message", "Person", "Sandbox", "SandboxError", "View"]
