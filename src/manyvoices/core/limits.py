"""Sizes past which input is refused. Challenge recordings have 6 minutes and up to 8 speakers."""

MAX_SECONDS = 4 * 3600
MAX_SPEAKERS = 64
