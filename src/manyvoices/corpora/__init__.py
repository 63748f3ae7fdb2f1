"""One reader for each corpus layout.

A reader is a module of this package with `read(folder) -> list[Recording]`; parameters name it.
"""
