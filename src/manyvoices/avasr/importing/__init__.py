"""Published checkpoints, converted to our own checkpoint folders."""
