class SandboxError(Exception):
    """A person was asked to do something that Slack would not let them do."""


class SlackError(SandboxError):
    """Slack's refusal of a call. The code is what the app receives."""

    def __init__(self, code: str, detail: str = "") -> None:
        super().__init__(f"{code}: {detail}" if detail else code)
        self.code = code
        self.detail = detail
