"""How a worker follows the store."""

from pydantic import Field

from triagist.store import VersionSettings


class ServingSettings(VersionSettings):
    model_poll_seconds: float = Field(
        2.0, gt=0, le=3600, description="How often to look in the store for a change."
    )
