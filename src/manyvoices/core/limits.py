"""Sizes past which input is refused. Challenge recordings have 6 minutes and up to 8 speakers."""

MAX_SECONDS = 4 * 3600
MAX_SPEAKERS = 64
SLACK_SECONDS = 0.5  # by which a label may outlast the audio, since files round their times
