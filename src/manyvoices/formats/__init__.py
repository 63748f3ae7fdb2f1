"""File formats, converted to and from the core types."""
