from dataclasses import replace

import numpy as np
import pytest

from manyvoices.core.types import Segment
from manyvoices.formats.mlcslm import write_label_file
from manyvoices.media.encode import write_wav
from manyvoices.quality.leaks import find_leaks
from manyvoices.quality.mlcslm_suite import mlcslm_suites
from manyvoices.quality.suites import run_suites
from tests.support import prepared

SAID = tuple(Segment(f"O{1 + n % 2}", n, n + 0.9, "So it goes on.") for n in range(8))


def dataset(folder, labels, role="train"):
    for number, (name, transcript) in enumerate(labels.items()):
        noise = np.random.default_rng([number, len(role)]).normal(0, 0.05, 8 * 16000)
        write_wav(folder / "raw" / f"{name}.wav", noise)
        write_label_file(folder / "raw" / f"{name}.txt", transcript)
    return prepared(folder / role, folder / "raw", "mlcslm", role, packed=False)


def test_only_what_is_really_wrong_fails(tmp_path):
    labels = {
        "German/odd": (*SAID, Segment("O3", 1, 1.01, "Far too fast"), Segment("O1", 2, 3, "")),
        "Japanese/fine": tuple(replace(s, text="今日はOKです。") for s in SAID),
        "Germn/lost": SAID,
        "German/empty": (*SAID[:4], *(replace(s, text="") for s in SAID[4:])),
        "German/twice": SAID + SAID,
        "German/minutes": tuple(replace(s, start=s.start / 60, end=s.end / 60) for s in SAID),
        "German/crowd": tuple(Segment(str(n), n / 3, n / 3 + 0.3, "Ja") for n in range(21)),
        "Thai/latin": SAID,
    }
    outcomes = run_suites(mlcslm_suites([dataset(tmp_path, labels)]))
    assert [outcome.rows for outcome in outcomes] == [
        [f"train/{name}"]
        for name in (
            *("lost", "German_crowd", "German_empty", "German_twice"),
            *("German_minutes", "German_minutes", "Thai_latin"),
        )
    ]


@pytest.mark.parametrize(("variety", "first"), [("Japanese", 0x4E00), ("Thai", 0x0E01)])
def test_copied_text_is_a_leak_in_scripts_without_spaces(tmp_path, variety, first):
    text = "".join(map(chr, first + np.random.default_rng(0).integers(40, size=100)))
    dev = dataset(tmp_path / "a", {f"{variety}/1": (Segment("O1", 0, 8, text),)}, "dev")
    labels = {
        f"{variety}/copy": (Segment("O2", 0, 4, text[5:50]), Segment("O2", 4, 8, text[50:90])),
        f"{variety}/phrase": (Segment("O1", 0, 8, text[:30]),),
        "Korean/1": SAID,  # the same stem in another variety is another recording
    }
    leaks = find_leaks(dataset(tmp_path / "b", labels), dev)
    assert [leak.trained for leak in leaks] == [f"train/{variety}_copy"]
