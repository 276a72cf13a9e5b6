"""Every error here has a message fit to show a person: its cause, then the next step."""


class BobError(Exception):
    pass


class ConfigError(BobError):
    """The environment is missing something, or holds a wrong value."""


class StorageError(BobError):
    """The database could not be read or written."""


class InvalidInput(BobError):
    """A file or a value that a person gave cannot be understood."""


class Refused(BobError):
    """The write gate turned a change down."""


class NotAllowed(Refused):
    pass


class NotFound(Refused):
    """Also raised for what exists but is hidden from the asker, so that the two look the same."""


class Locked(Refused):
    pass


class HoldsSecret(Refused):
    pass


class Forgotten(Refused):
    """The text comes from a message or ref that was deleted from memory."""


class EditConflict(Refused):
    """Someone else changed the item after the editor opened it."""


class LeaseLost(BobError):
    """Another worker took this work over, so this one may no longer write."""


class Outdated(BobError):
    """A job's audience narrowed, or something that went into it was deleted, so it starts again."""


class SlackError(BobError):
    """Slack refused a call or could not be reached. `code` is Slack's own word for why."""

    def __init__(self, message: str, code: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.code = code
        self.retry_after = retry_after

    @property
    def is_uncertain(self) -> bool:
        """Return whether the call may have taken effect all the same."""
        return self.code in ("unreachable", "internal_error", "fatal_error", "service_unavailable", "request_timeout")

    @property
    def is_passing(self) -> bool:
        """Return whether the same call may work later."""
        is_moving = self.code in ("team_added_to_org", "org_login_required", "external_channel_migrating")
        has_slipped = self.code in ("update_failed", "fetch_members_failed")
        return bool(self.retry_after) or self.is_uncertain or is_moving or has_slipped

    @property
    def is_about_blocks(self) -> bool:
        """Return whether Slack took nothing, and may take the same words in a simpler form."""
        return self.code.startswith(("invalid_blocks", "msg_blocks_too_", "msg_too_long"))

    @property
    def is_place_gone(self) -> bool:
        """Return whether Bob can no longer read or write there, so that trying again will not help."""
        return self.code.startswith("restricted_action_") or self.code in (
            "channel_not_found",
            "channel_is_limited_access",
            "cannot_reply_to_message",
            "messages_tab_disabled",
            "posting_to_channel_denied",
            "is_inactive",
            "not_in_channel",
            "is_archived",
            "thread_not_found",
            "user_not_in_channel",
        )


class NotChecked(BobError):
    """A check of `bob doctor` found something worth knowing, but no failure."""


class ModelError(BobError):
    pass


class ModelUnavailable(ModelError):
    """No chat model is configured, it cannot be reached, or the budget is spent."""


class ContextExceeded(ModelUnavailable):
    """The prompt does not fit the model's context."""


class ModelOutputInvalid(ModelError):
    """The model answered, but not in the form that was asked for."""


class EmbeddingUnavailable(BobError):
    pass
