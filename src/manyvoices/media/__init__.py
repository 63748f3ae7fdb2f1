"""Audio and video: decoding, encoding, and placing them on a timeline."""
