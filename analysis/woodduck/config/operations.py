"""Settings for runs that nobody watches."""

from woodduck.config.base import Settings


class OperationSettings(Settings):
    force: bool = False
    quiet: bool = False
