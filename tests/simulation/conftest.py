import pytest

from tests.simulation.material import write_meetings
from tests.support import prepared


@pytest.fixture(scope="session")
def data(clips, split, tmp_path_factory):
    """A folder of prepared datasets: clips, meetings and dev. Not to be changed."""
    raw, folder = tmp_path_factory.mktemp("ami"), tmp_path_factory.mktemp("data")
    write_meetings(raw)
    prepared(folder / "meetings", raw, "ami")
    prepared(folder / "clips", clips, "lrs3")
    prepared(folder / "dev", split, role="dev")
    return folder
