"""Running out of memory, which each library reports in its own way."""

SIGNS = ("can't allocate memory", "Cannot allocate memory", "bad_alloc")


def is_out_of_memory(error: BaseException) -> bool:
    """Without importing torch, which on a CPU raises a plain RuntimeError."""
    known = isinstance(error, MemoryError) or type(error).__name__ == "OutOfMemoryError"
    return known or any(sign in str(error) for sign in SIGNS)
