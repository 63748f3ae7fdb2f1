"""A small synthetic corpus in the layouts of the real ones."""
