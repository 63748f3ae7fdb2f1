"""Checks that stop bad or leaked data before training."""
