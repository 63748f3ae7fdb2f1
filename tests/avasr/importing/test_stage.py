import pytest
import yaml
from safetensors.torch import save_file

from manyvoices.core.errors import InputError
from manyvoices.core.params import ParamsFile
from manyvoices.quality.lineage import Lineage
from manyvoices.stages import mcorec_import
from manyvoices.training.history import read_history
from tests.avasr.importing.published import write_nemo


def run(folder, kind, source):
    tree = {"out": str(folder), "mcorec": {"imports": {"m": {"kind": kind, "source": str(source)}}}}
    (folder / "params.yaml").write_text(yaml.safe_dump(tree))
    mcorec_import.run(ParamsFile(folder / "params.yaml"), "m")
    return folder / "mcorec/models/m"


def test_the_output_names_its_source_and_is_the_same_anywhere(tmp_path, parakeet):
    outputs = []
    for place in (tmp_path / "here", tmp_path / "there"):
        place.mkdir()
        model = run(place, "parakeet", write_nemo(place / "tdt.nemo", parakeet))
        outputs.append({file.name: file.read_bytes() for file in model.iterdir()})
    assert outputs[0] == outputs[1]
    ((phase,), (external,)) = read_history(model), Lineage.read(model).external
    assert (phase.name, phase.settings["source"]) == ("import-parakeet", "tdt.nemo")
    assert external == f"tdt.nemo/model_weights.ckpt ({phase.settings['digest'][:12]})"


def test_a_refused_import_leaves_no_output(tmp_path, av_hubert):
    del av_hubert["layer_norm.bias"]
    save_file(av_hubert, tmp_path / "lips.safetensors")
    with pytest.raises(InputError, match="missing"):
        run(tmp_path, "av-hubert", tmp_path / "lips.safetensors")
    assert not list((tmp_path / "mcorec/models").iterdir())
