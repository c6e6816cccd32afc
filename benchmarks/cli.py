"""The `spinodal` program: its commands, and how it ends."""

import logging
import os
import signal
import sys

import typer

from benchmarks.commands import check, compare, listing, new, publish, reference, report, run, score, tune, verify

app = typer.Typer(
    help="A benchmark of physics-informed neural networks on Cahn-Hilliard and any other typed equation.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(run.run)
app.command()(tune.tune)
app.command()(score.score)
app.command()(compare.compare)
app.command()(report.report)
app.command()(publish.publish)
app.command()(verify.verify)
app.command("list")(listing.list_all)
app.command()(reference.reference)
app.command()(new.new)
app.command()(check.check)


def main() -> None:
    # Only workers use a GPU: JAX would reserve most of its memory for this process too.
    os.environ["JAX_PLATFORMS"] = "cpu"
    logging.addLevelName(logging.WARNING, "warning")
    logging.addLevelName(logging.INFO, "note")
    logging.basicConfig(format="%(levelname)s: %(message)s")
    logging.getLogger("references").setLevel(logging.INFO)
    signal.signal(signal.SIGTERM, _interrupt)
    try:
        app(prog_name="spinodal")
    except Exception as error:
        from benchmarks.console import say, terminal
        from references.files import StorageError
        from references.inputs import InputError
        from reports.store.record import NewerFormatError

        if not isinstance(error, InputError | StorageError | OSError):
            raise
        for line in [*getattr(error, "__notes__", ()), f"error: {error}"]:
            say(terminal(stderr=True), line)
        sys.exit(2 if isinstance(error, InputError | NewerFormatError) else 1)


def _interrupt(number: int, frame: object) -> None:
    sys.exit(128 + number)
