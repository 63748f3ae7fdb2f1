"""The `manyvoices` command. Commands import what they need as they run, so `--help` is fast."""

import logging
import sys

import typer

from manyvoices.cli import (
    ask,
    audit,
    compare,
    doctor,
    export,
    group,
    init,
    profile,
    promote,
    score_mcorec,
    score_qa,
    score_tcpmer,
    stage,
    submit,
    transcribe,
    ui,
)
from manyvoices.core.errors import InputError, is_disk_full

app = typer.Typer(
    help="Experiments on recordings where several people talk.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(init.init)
app.command()(profile.profile)
app.command()(audit.audit)
app.command()(doctor.doctor)
app.command()(compare.compare)
app.command()(promote.promote)
app.command()(submit.submit)
app.command()(ui.ui)
app.command()(transcribe.transcribe)
app.command()(group.group)
app.command()(group.fit_groups)
app.command()(ask.ask)
app.command()(export.export)
score = typer.Typer(help="Score answers as the challenge does.", no_args_is_help=True)
score.command()(score_mcorec.mcorec)
score.command()(score_tcpmer.tcpmer)
score.command()(score_qa.qa)
app.add_typer(score, name="score")
app.command(hidden=True)(stage.stage)


def main() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("note: %(message)s"))
    logger = logging.getLogger("manyvoices")
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    logger.propagate = False
    try:
        app()
    except Exception as error:
        file = getattr(error, "filename", None)
        if is_disk_full(error):
            sys.exit(
                f"error: The disk is full{f', so {file} was not written' if file else ''}. What "
                "was finished is kept. Free some space, and run the same command again."
            )
        if isinstance(error, InputError):
            sys.exit(f"error: {error}")
        if isinstance(error, OSError):
            sys.exit(f"error: {file or 'system'}: {error.strerror or error}")
        raise
