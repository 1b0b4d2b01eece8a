"""The settings of a command that uses one version."""

from pydantic import Field

from triagist.settings import StoreSettings


class VersionSettings(StoreSettings):
    model_version: str | None = Field(
        None, description="Use this version, whichever one is in production."
    )
