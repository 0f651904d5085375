"""The service's `GLOWHDR_*` settings. docs/settings.md describes each."""

from ipaddress import ip_address
from pathlib import Path
from typing import Annotated, Literal

from platformdirs import user_data_path
from pydantic import Field, PositiveFloat, PositiveInt, SecretStr, field_validator
from pydantic_settings import NoDecode

from glowhdr.settings import LibrarySettings

# Slow methods have workers of their own, so that they never hold up quick jobs.
Lane = Literal["quick", "slow"]
LANES: tuple[Lane, ...] = ("quick", "slow")
# On a shared processor, requests go before rendering and quick jobs, and those before slow jobs.
NICENESS: dict[Lane, int] = {"quick": 10, "slow": 15}

DATABASE_FILE = "jobs.sqlite"


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class ServiceSettings(LibrarySettings):
    data_dir: Path = user_data_path("glowhdr") / "service"
    # Left unset, table and files are in the data folder, and `serve` runs a broker of its own.
    database_url: SecretStr | None = None
    store_url: str | None = None
    broker_url: SecretStr | None = None

    host: str = "127.0.0.1"
    port: Annotated[int, Field(ge=0, le=65535)] = 8000
    require_keys: bool = False
    cors_origins: Annotated[tuple[str, ...], NoDecode] = ()

    max_queued: PositiveInt = 10_000
    max_queued_per_key: PositiveInt = 2_000
    max_stored_bytes_per_key: PositiveInt = 50_000_000_000
    result_ttl: Annotated[float, Field(gt=0, le=1e10)] = 7 * 86_400

    render_processes: PositiveInt = 2
    render_queue: PositiveInt = 256
    render_time_limit: PositiveInt = 600
    render_cache_bytes: PositiveInt = 5_000_000_000

    quick_processes: Annotated[int, Field(ge=0)] = 1
    slow_processes: Annotated[int, Field(ge=0)] = 1
    quick_time_limit: PositiveFloat = 600
    slow_time_limit: PositiveFloat = 7_200
    lease_seconds: Annotated[float, Field(ge=1)] = 30
    max_attempts: PositiveInt = 3
    sweep_seconds: PositiveFloat = 2
    shutdown_seconds: Annotated[float, Field(ge=0)] = 8

    log_level: Literal["debug", "info", "warning", "error"] = "info"

    @field_validator("cors_origins", mode="before")
    @classmethod
    def _split_origins(cls, value: object) -> object:
        if not isinstance(value, str):
            return value
        origins = [origin.rstrip("/").lower() for origin in value.replace(",", " ").split()]
        if not all(origin.startswith(("http://", "https://")) for origin in origins):
            raise ValueError("give whole origins, such as https://app.example.com")
        return origins

    @field_validator("data_dir")
    @classmethod
    def _make_absolute(cls, path: Path) -> Path:
        return path.expanduser().absolute()

    @property
    def keys_required(self) -> bool:
        return self.require_keys or not is_loopback(self.host)

    def processes(self, lane: Lane) -> int:
        return self.slow_processes if lane == "slow" else self.quick_processes

    def time_limit(self, lane: Lane) -> float:
        return self.slow_time_limit if lane == "slow" else self.quick_time_limit
