import pytest

from manyvoices.core.errors import InputError
from manyvoices.stages import readiness
from manyvoices.stages.schema import Profile
from tests.support import resolved


def test_the_environments_launcher_is_the_one_examined(monkeypatch):
    profile = Profile.model_validate(resolved("smoke"))
    monkeypatch.setattr(readiness.importlib.util, "find_spec", lambda _: None)

    def missing(launcher):
        monkeypatch.setenv("MANYVOICES_LAUNCHER", launcher)
        return [finding.subject for finding in readiness._launcher(profile)]

    assert missing("") == []
    assert missing("sh -c true") == ["extra deepspeed"]
    assert missing("no-such-launcher --nodes=2") == ["launcher no-such-launcher", "extra deepspeed"]
    with pytest.raises(InputError, match="MANYVOICES_LAUNCHER is not a command"):
        missing("srun 'torchrun")
