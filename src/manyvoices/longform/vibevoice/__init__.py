"""The parts of the VibeVoice backbone."""
