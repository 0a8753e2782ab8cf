"""The environment variables, read once at start."""

import socket
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict

from paseo_ops.errors import Refusal

UserPath = Annotated[Path, AfterValidator(Path.expanduser)]


class Config(BaseSettings):
    model_config = SettingsConfigDict(env_ignore_empty=True, frozen=True)

    paseo_home: UserPath = Field(default_factory=lambda: Path.home() / ".paseo")
    paseo_host: SecretStr | None = None  # A tcp:// address can hold a password.
    paseo_password: SecretStr | None = None

    paseo_ops_data_dir: UserPath | None = None
    paseo_ops_password: SecretStr | None = None
    paseo_ops_viewer_password: SecretStr | None = None
    paseo_ops_allowed_hosts: str = ""
    paseo_ops_metrics_token: SecretStr | None = None
    paseo_ops_notify: SecretStr | None = None
    paseo_ops_name: str = ""
    paseo_ops_read_token: SecretStr | None = None
    paseo_ops_peers: SecretStr | None = None  # Each address holds its peer's token.

    # Not public: `paseo-ops demo` sets the first for its own server, and the tests point the second at their fake.
    paseo_ops_demo: bool = False
    paseo_ops_google_api: str = "https://tasks.googleapis.com"

    @property
    def data_dir(self) -> Path:
        return self.paseo_ops_data_dir or self.paseo_home / "paseo-ops"

    def existing_data_dir(self) -> Path:
        """The data folder, for a read-only command. It must exist, or a mistyped variable would look like no data."""
        if not self.data_dir.is_dir():
            raise Refusal(f"There is no data folder at {self.data_dir}. Check PASEO_OPS_DATA_DIR and PASEO_HOME.")
        return self.data_dir

    @property
    def name(self) -> str:
        """What this host is called on pages, in notifications and by its peers."""
        return " ".join(self.paseo_ops_name.split()) or socket.gethostname()


def reveal(secret: SecretStr | None) -> str:
    return secret.get_secret_value() if secret else ""
