import numpy as np
import pytest
from numpy.random import default_rng

from manyvoices.corpora import lrs3, mcorec
from manyvoices.media.decode import read_audio
from manyvoices.simulation.demo import mouth, script
from manyvoices.simulation.demo.corpus import write_corpus
from manyvoices.simulation.demo.params import DemoParams
from tests.support import resolved


def shown(sounds):
    phones = [mouth.Phone(symbol, 0.1 * n, 0.1 * n + 0.1) for n, symbol in enumerate(sounds)]
    poses = mouth.poses_for(phones, 10, default_rng(0))
    return mouth.render(poses, mouth.Look(150, 100, 1), default_rng(0))


def contents(folder):
    return {
        path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


@pytest.fixture(scope="module")
def params():
    return DemoParams(**resolved("smoke")["synthesise"]["corpus"])


@pytest.fixture(scope="module")
def corpus(params, tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    write_corpus(folder, params, seed=3)
    return folder


def test_p_b_and_m_look_alike_and_f_does_not():
    assert np.array_equal(shown("pit"), shown("bed"))
    assert np.array_equal(shown("pit"), shown("mæt"))
    assert not np.array_equal(shown("pit"), shown("fit"))


def test_no_sentence_belongs_to_two_splits():
    rng = default_rng(0)
    train, dev, evaluation = (
        {script.draw_sentence(script.TOPICS[0], split, rng) for _ in range(3000)}
        for split in ("train", "dev", "eval")
    )
    assert len(dev) > 1000
    assert not train & dev
    assert not train & evaluation


def test_the_real_readers_read_the_corpus(corpus, params):
    clips = lrs3.read(corpus / "lrs3/trainval")
    train, dev, evaluation = (mcorec.read(corpus / "mcorec" / s) for s in ("train", "dev", "eval"))
    assert [len(part) for part in (clips, train, dev, evaluation)] == [params.clips, 2, 2, 1]
    assert evaluation[0].transcript is None

    def sentences(recordings):
        texts = (cue.text.upper().rstrip(".") for one in recordings for cue in one.transcript)
        return {text for text in texts if " " in text}

    assert sentences(dev)
    assert not sentences(dev) & sentences(clips + train)


def test_word_times_lie_on_the_sound(corpus):
    for clip in lrs3.read(corpus / "lrs3/trainval"):
        power = read_audio(clip.audio[0].path) ** 2
        words = [power[round(word.start * 16000) : round(word.end * 16000)] for word in clip.words]
        assert sum(word.sum() for word in words) > 0.98 * power.sum()
        assert min(word.mean() for word in words) > 3 * power[:800].mean()


def test_the_same_seed_gives_the_same_bytes(corpus, params, tmp_path):
    write_corpus(tmp_path, params, seed=3)
    assert contents(tmp_path) == contents(corpus)
