"""Scores that equal the official ones, with intervals."""
