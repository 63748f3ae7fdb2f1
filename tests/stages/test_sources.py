from manyvoices.core.params import ParamsFile
from manyvoices.stages.sources import digest_of_sources


def test_every_file_at_any_depth_counts_but_not_where_the_project_lies(tmp_path, monkeypatch):
    def digest(project, files):
        for name, text in (files | {"params.yaml": "out: out"}).items():
            (file := tmp_path / project / name).parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text)
        monkeypatch.chdir(tmp_path / project)
        return digest_of_sources(ParamsFile(), "stage", tmp_path / project / "model")

    files = {"out/code/stage": "code", "model/a": "1", "model/ema/a": "2"}
    changes = [{name: "changed"} for name in (*files, "model/ema/b")]
    changes.append({"model/a": "2", "model/ema/a": "1"})
    digests = [digest(str(n), files | change) for n, change in enumerate([{}, *changes])]
    assert len(set(digests)) == len(digests)
    assert digest("elsewhere", files | {"model/.DS_Store": ""}) == digests[0]
