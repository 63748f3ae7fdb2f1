"""The training runner that every track shares."""
