"""The environment, typed. Settings that admins change in Slack are in `bob.workspace.settings`."""

from pathlib import Path
from typing import Annotated, Literal

import platformdirs
from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from bob.decoding import NotText, decode
from bob.errors import ConfigError


class Config(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="BOB_", env_file=".env", env_ignore_empty=True, extra="ignore", validate_by_name=True
    )

    slack_bot_token: SecretStr | None = Field(default=None, validation_alias="SLACK_BOT_TOKEN")
    slack_app_token: SecretStr | None = Field(default=None, validation_alias="SLACK_APP_TOKEN")
    slack_api_url: str = Field(default="https://slack.com/api/", pattern="^https?://")

    openai_api_key: SecretStr | None = Field(default=None, validation_alias="OPENAI_API_KEY")
    openai_base_url: str | None = Field(default=None, validation_alias="OPENAI_BASE_URL", pattern="^https?://")
    model: str = "gpt-6-luna"
    model_api: Literal["responses", "chat"] | None = None
    model_context_tokens: int | None = Field(default=None, ge=2048)
    model_timeout_seconds: float = Field(default=60, gt=0)

    embedding_model: str = "english"
    embedding_base_url: str | None = Field(default=None, pattern="^https?://")
    embedding_api_key: SecretStr | None = None

    data_dir: Path = Field(default_factory=lambda: platformdirs.user_data_path("bob"))
    database_url: SecretStr | None = None

    http_host: str = "127.0.0.1"
    http_port: int = Field(default=8484, ge=0, le=65535)
    public_url: str | None = Field(default=None, pattern=r"^https?://[\w.:\[\]-]+/?$")
    # Under Slack's own names, without BOB_, these two would switch Bolt to OAuth and Bob would hear nothing.
    slack_client_id: str | None = None
    slack_client_secret: SecretStr | None = None

    mcp_servers_file: Path | None = None

    log_format: Literal["text", "json"] = "text"
    quiet_seconds: int = Field(default=180, ge=1)
    admins: Annotated[frozenset[str], NoDecode] = frozenset()

    @field_validator("admins", mode="before")
    @classmethod
    def _split_admins(cls, value: object) -> object:
        return value.replace(",", " ").upper().split() if isinstance(value, str) else value

    @field_validator("data_dir")
    @classmethod
    def _expand_home(cls, value: Path) -> Path:
        return value.expanduser()


def load_config() -> Config:
    file = Path(".env")
    try:
        # A password manager may serve it as a pipe, which can be read only once.
        encoding = decode(file.read_bytes(), legacy=True).encoding if file.is_file() else "utf-8"
        return Config(_env_file_encoding=encoding)  # type: ignore[call-arg]
    except NotText as error:
        raise ConfigError(f"{file.resolve()} cannot be read: {error}.") from None
    except OSError as error:
        raise ConfigError(f"{file.resolve()} cannot be read: {error.strerror}. Check its permissions.") from None
    except ValidationError as error:
        problem = error.errors()[0]
        name = str(problem["loc"][0]).upper()
        variable = name if name.startswith("OPENAI_") or name.endswith("_TOKEN") else f"BOB_{name}"
        raise ConfigError(f"{variable} is not valid ({problem['msg']}). See .env.example for its form.") from None


def shipped(name: str) -> Path:
    """Return the path of a file that is at the top of a checkout, or inside the package once installed."""
    package = Path(__file__).parent
    return package / name if (package / name).exists() else package.parent / name
