"""Sizes past which input is refused. Challenge recordings have 6 minutes and up to 8 speakers."""

MAX_SECONDS = 4 * 3600
MAX_SPEAKERS = 64
SLACK_SECONDS = 0.5  # by which a label may outlast the audio, since files round their times
MAX_TEXT_BYTES = 2 << 30  # of any text file, and of all that is taken out of a submission
MAX_LABEL_BYTES = 32 << 20  # of a text file about one recording; four hours of talk take 0.5 MB
