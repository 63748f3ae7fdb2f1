"""Speakers, times and words from a whole recording."""
