"""Every setting, from flags, the environment or a `.env` file, validated once at start."""

import json
import os
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

from dotenv import dotenv_values
from pydantic import (
    BeforeValidator,
    Field,
    FilePath,
    SecretStr,
    StringConstraints,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from finevents.errors import SetupError
from finevents.intake import DEFAULT_TIMEZONE
from finevents.messages import News, describe

PREFIX = "FINEVENTS_"


def _read_json(value: object) -> object:
    try:
        return json.loads(value) if isinstance(value, str) else value
    except ValueError as error:  # its message gives a place, never the secret that stands there
        raise ValueError(f"not valid JSON: {error}") from None


LogLevel = Literal["DEBUG", "INFO", "WARNING", "ERROR"]
Property = str | int | float | bool
Topic = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9._-]{1,249}$")]
Name = Annotated[str, StringConstraints(min_length=1)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix=PREFIX,
        env_file=".env",
        env_file_encoding="utf-8-sig",
        env_ignore_empty=True,
        extra="ignore",  # a .env file is shared with other programs
        frozen=True,
        hide_input_in_errors=True,
    )

    kafka_bootstrap_servers: str | None = None
    kafka_config: Annotated[dict[str, Property], NoDecode, BeforeValidator(_read_json)] = Field(
        default={}, repr=False
    )
    input_topic: Topic = "news"
    output_topic: Topic = "events"
    group_id: Name = "finevents"
    database_url: SecretStr | None = None
    triton_url: str | None = None
    triton_timeout: float = Field(default=30, gt=0)
    triton_tls: bool = False
    triton_ca_file: FilePath | None = None
    triton_cert_file: FilePath | None = None
    triton_key_file: FilePath | None = None
    models: Path | None = None
    securities: Path | None = None
    input_fields: Annotated[dict[str, Name], NoDecode, BeforeValidator(_read_json)] = {}
    min_confidence: float | None = Field(default=None, ge=0, le=1)
    timezone: str = DEFAULT_TIMEZONE
    metrics_port: int | None = Field(default=None, ge=0, le=65535)
    metrics_host: str = "127.0.0.1"
    log_level: Annotated[LogLevel, BeforeValidator(str.upper)] = "INFO"
    monitor_token: SecretStr | None = None

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    def require_database_url(self) -> str:
        if self.database_url is None:
            raise SetupError(f"set {PREFIX}DATABASE_URL, as in postgresql://user:password@host/db")
        return self.database_url.get_secret_value()

    def require_bootstrap_servers(self) -> str:
        if self.kafka_bootstrap_servers is None:
            raise SetupError(f"set {PREFIX}KAFKA_BOOTSTRAP_SERVERS, as in host:9092")
        return self.kafka_bootstrap_servers

    @field_validator("timezone")
    @classmethod
    def _check_timezone(cls, name: str) -> str:
        try:
            ZoneInfo(name)
        except (KeyError, ValueError, OSError):
            raise ValueError(f"{name!r} is not a time zone such as {DEFAULT_TIMEZONE}") from None
        return name

    @field_validator("input_fields")
    @classmethod
    def _check_input_fields(cls, fields: dict[str, str]) -> dict[str, str]:
        if unknown := sorted(set(fields) - set(News.model_fields)):
            raise ValueError(
                f"{', '.join(unknown)} is not one of {', '.join(News.model_fields)};"
                ' write our name first, as in {"text": "content"}'
            )
        if len(set(fields.values())) < len(fields):
            raise ValueError("one of the feed's names is given for two fields")
        return fields

    @model_validator(mode="after")
    def _check_pairs(self) -> Self:
        if self.input_topic == self.output_topic:
            raise ValueError(f"{PREFIX}INPUT_TOPIC and {PREFIX}OUTPUT_TOPIC must differ")
        if bool(self.triton_cert_file) != bool(self.triton_key_file):
            raise ValueError(f"{PREFIX}TRITON_CERT_FILE and {PREFIX}TRITON_KEY_FILE go together")
        return self


def load_settings(**flags: Any) -> Settings:
    """Flags that were given (not None) win over the environment, which wins over `.env`."""
    try:
        _refuse_misspellings()
        return Settings(**{name: value for name, value in flags.items() if value is not None})
    except ValidationError as error:
        raise SetupError(describe(error, name=_variable)) from None
    except UnicodeDecodeError:
        raise SetupError(".env: not UTF-8; save it as UTF-8") from None
    except OSError as error:
        raise SetupError(f".env: {error.strerror}") from None


def _refuse_misspellings() -> None:
    """A near miss would silently leave a default in force. Other names may be other programs'."""
    file = Settings.model_config.get("env_file")
    written = dotenv_values(str(file), encoding="utf-8-sig") if file else {}
    for variable in (*os.environ, *written):
        field = variable.removeprefix(PREFIX).lower()
        if variable.startswith(PREFIX) and field not in Settings.model_fields:
            for meant in get_close_matches(field, Settings.model_fields, n=1, cutoff=0.9):
                raise SetupError(f"{variable} is not a setting; did you mean {_variable(meant)}?")


def _variable(field: str) -> str:
    return PREFIX + field.upper()
