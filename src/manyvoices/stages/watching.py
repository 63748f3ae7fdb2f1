"""Keeps the record of a stage while it runs: a training's progress, and any stage's failure."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from manyvoices.core import journal
from manyvoices.core.files import digest_of
from manyvoices.core.params import ParamsFile
from manyvoices.stages.layout import Layout
from manyvoices.tracking.entries import flattened
from manyvoices.tracking.store import ServerAwayError, connect, local_store
from manyvoices.tracking.watch import Watch
from manyvoices.training.history import read_history

# The track of a stage, by the first word of its name or else by its first argument.
TRACK_OF = {
    **dict.fromkeys(("mcorec", "demo_corpus", "clip_recordings"), "mcorec"),
    **dict.fromkeys(("longform", "mlcslm", "demo_conversations"), "longform"),
    "qa": "qa",
}


@contextmanager
def watched(params: ParamsFile, stage: str, arguments: Sequence[str]) -> Iterator[None]:
    if not (track := _track(params.tree, stage, arguments)):
        yield
        return
    repeat = params.tree.get("repeat")
    watch = Watch(
        track=track,
        stage=" ".join([stage, *arguments]),
        subject=digest_of([params.tree.get("out"), stage, arguments])[:12],
        tags={"profile": str(params.tree.get("profile"))},
        key_variables=[x for key, x in flattened(params.tree) if key.endswith(".api_key_env")],
        suffix=f" (seed {params.tree.get('seed')})" if repeat else "",
    )
    try:
        with journal.reported_to(watch):
            yield
    except ServerAwayError:
        raise  # no fault of the stage, and nothing to look into later
    except Exception as error:
        if stage.endswith("_record") and not local_store():
            connect()  # if the server went away meanwhile, this says so plainly
        watch.fail(error, params.asked)
        raise
    except BaseException:
        watch.interrupt()
        raise
    if watch.model:
        history = read_history(Layout.of(params, track).models / watch.model)
        watch.finish("" if repeat else digest_of(history[-1]))


def _track(tree: dict[str, Any], stage: str, arguments: Sequence[str]) -> str | None:
    words = (stage, stage.partition("_")[0], *arguments[:1])
    track = next((TRACK_OF[word] for word in words if word in TRACK_OF), None)
    if track == "longform" and not tree.get(track, {}).get("ablations"):
        return "qa"  # the other reader of the conversations
    return track
