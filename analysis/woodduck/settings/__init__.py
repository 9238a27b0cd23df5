"""A study's settings."""

from pydantic import BaseModel, ConfigDict


class Settings(BaseModel):
    """A misspelt key is an error, not a setting that silently does nothing."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)
