"""Mixtures, conversations and the demo corpus."""
