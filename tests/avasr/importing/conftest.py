import pytest
from huggingface_hub import constants

from manyvoices.avasr.importing import nemo_check
from tests.avasr.importing import published


@pytest.fixture(autouse=True)
def hub_cache(monkeypatch, tmp_path):
    """The hub client, kept off the network, with an empty cache of its own."""
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    return tmp_path / "hub"


@pytest.fixture(autouse=True)
def nemo_in_slow_tests_only(monkeypatch, request):
    if not request.node.get_closest_marker("slow"):
        monkeypatch.setattr(nemo_check, "installed", lambda: False)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def parakeet():
    return published.random_weights(published.parakeet_shapes(published.TINY))


@pytest.fixture
def av_hubert():
    return published.random_weights(published.av_hubert_shapes(published.TINY))
