"""Calls to language models, through DSPy."""
