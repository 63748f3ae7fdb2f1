"""The replies that are well formed, as an automaton over bytes."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise

DIGITS, HEX_DIGITS = b"0123456789", b"0123456789abcdefABCDEF"
MOST_WHOLE_DIGITS = 4  # of a time in seconds; a clip lasts an hour at most

OPEN, START, CONTENT, BETWEEN, DONE = "open", "start", "content", "between", "done"


def _moves() -> dict[str, dict[int, str]]:
    moves: dict[str, dict[int, str]] = defaultdict(dict, {DONE: {}})

    def any_of(state: str, options: Iterable[int], target: str) -> None:
        moves[state] |= dict.fromkeys(options, target)

    def literal(state: str, text: bytes, target: str) -> None:
        """A state within a literal is named after what is still to come."""
        for index, byte in enumerate(text, 1):
            following = f"{text[index:]!r} {target}" if text[index:] else target
            moves[state][byte] = following
            state = following

    def time(state: str, after: bytes, target: str) -> None:
        whole = [f"{state} {count}" for count in range(1, MOST_WHOLE_DIGITS + 1)]
        point, tenths, hundredths = (f"{state}.{digits}" for digits in ("", "0", "00"))
        any_of(state, DIGITS, whole[0])
        any_of(state, b"0", whole[-1])
        for before, following in (*pairwise(whole), (point, tenths), (tenths, hundredths)):
            any_of(before, DIGITS, following)
        for number in whole:
            any_of(number, b".", point)
        for number in (*whole, tenths, hundredths):
            literal(number, after, target)

    literal(OPEN, b"[", "first")
    literal("first", b"]", DONE)
    literal("first", b'{"Start":', START)
    time(START, b',"End":', "end")
    time("end", b',"', "key")
    literal("key", b'Speaker":', "speaker")
    literal("key", b'Content":"', CONTENT)  # what is not speech has no speaker
    any_of("speaker", DIGITS, "speaker 1")
    any_of("speaker", b"0", "speaker 2")
    any_of("speaker 1", DIGITS, "speaker 2")
    for number in ("speaker 1", "speaker 2"):
        literal(number, b',"Content":"', CONTENT)
    any_of(CONTENT, range(0x20, 0x100), CONTENT)
    any_of(CONTENT, b"\\", "escape")
    any_of("escape", b'"\\/bfnrt', CONTENT)
    any_of("escape", b"u", "hex 0")
    for before, following in pairwise(("hex 0", "hex 1", "hex 2", "hex 3", CONTENT)):
        any_of(before, HEX_DIGITS, following)
    literal(CONTENT, b'"}', BETWEEN)
    literal(BETWEEN, b',{"Start":', START)
    literal(BETWEEN, b"]", DONE)
    return dict(moves)


MOVES = _moves()


def after(state: str, text: bytes) -> str | None:
    """The state that `text` leads to, or None if it may not come next."""
    for byte in text:
        if (following := MOVES[state].get(byte)) is None:
            return None
        state = following
    return state


def forced(state: str) -> bytes:
    """The bytes that must come next."""
    text = bytearray()
    while len(MOVES[state]) == 1:
        ((byte, state),) = MOVES[state].items()
        text.append(byte)
    return bytes(text)
