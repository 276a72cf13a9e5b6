"""Which collectors the person has switched on: one empty file each, in their configuration folder."""

from pathlib import Path

from platformdirs import user_config_path

from bob.errors import ConfigError
from bob.exchange.portrait.collectors import COLLECTORS, Name


def granted() -> list[Name]:
    return [name for name in COLLECTORS if _marker(name).exists()]


def set_granted(name: Name, *, is_granted: bool) -> None:
    marker = _marker(name)
    try:
        if is_granted:
            marker.parent.mkdir(parents=True, exist_ok=True)
            marker.touch()
        else:
            marker.unlink(missing_ok=True)
    except OSError as error:
        raise ConfigError(f"Cannot write {marker} ({error.strerror}). Check that folder's permissions.") from None


def _marker(name: Name) -> Path:
    return user_config_path("bob", appauthor=False) / "portrait" / name
