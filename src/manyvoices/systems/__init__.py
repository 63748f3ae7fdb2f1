"""Whole systems, as they are registered and used: models joined with their settings."""
