"""The command line: parse, call the API, print. Heavy modules load only once a command runs."""

import gc
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import gridbid
from gridbid.errors import GridbidError, InputError

app = typer.Typer(
    help="Generators learn to bid in a power market, and every result says how far it is from a Nash equilibrium.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

StudyName = Annotated[
    str, Argument(metavar="STUDY", help="A built-in study, a YAML file, a MATPOWER case or an ASSUME folder.")
]
Set = Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a setting; repeatable.")]
ClusterAddress = Annotated[str | None, Option(metavar="ADDRESS", help="Train on this Dask scheduler's workers.")]
WorkerCount = Annotated[int | None, Option(metavar="N", help="Seeds at a time; one a core if left out.")]
Batch = Annotated[int | None, Option(metavar="N", help="Seeds in one program: 1 on a CPU, all that fit on a GPU.")]
RunFolder = Annotated[Path, Argument(metavar="RUN", help="A run folder.")]
Out = Annotated[Path | None, Option(metavar="DIR", help="The folder to write; a new one in runs/ if left out.")]
WithReport = Annotated[bool, Option(help="Draw the report and figures.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object and nothing else.")]


def _show(as_json: bool, data: dict[str, Any], for_people: Callable[[Any], None]) -> None:
    if as_json:
        from gridbid.runs.folder.files import to_json

        print(to_json(data))
    else:
        from gridbid.reports import terminal

        for notice in data.get("notices", ()):
            terminal.say(f"Note: {notice}")
        for_people(terminal)


@app.command()
def studies(as_json: Json = False) -> None:
    """List the built-in studies."""
    listed = gridbid.studies()
    _show(as_json, {"studies": listed}, lambda terminal: terminal.print_table(["Study", "What it is"], listed.items()))


@app.command()
def new(
    name: Annotated[str, Argument(help="The built-in study to start from.")],
    out: Annotated[Path | None, Option(help="The file to write; NAME.yaml if left out.")] = None,
    as_json: Json = False,
) -> None:
    """Write a built-in study to a file to edit."""
    path = gridbid.new(name, out)
    _show(as_json, {"file": str(path)}, lambda terminal: terminal.say(f"Wrote {path}. Edit it, then train it."))


@app.command()
def clear(
    study: StudyName,
    bids: Annotated[str | None, Option(metavar="X,Y,...", help="One a strategic generator; else true cost.")] = None,
    gap: Annotated[bool, Option("--gap", help="Also work out what each firm could gain.")] = False,
    changes: Set = None,
    as_json: Json = False,
) -> None:
    """Clear every period once, without noise, at fixed bids."""
    try:
        numbers = None if bids is None else [float(bid) for bid in bids.split(",")]
    except ValueError:
        raise InputError(f"--bids {bids}: write numbers with commas between them, such as 1.1,1.25.") from None
    summary = gridbid.clear(study, numbers, gap=gap, set=changes).summary
    _show(as_json, summary, lambda terminal: terminal.print_outcome(summary))


@app.command()
def solve(study: StudyName, changes: Set = None, as_json: Json = False) -> None:
    """Find equilibria without neural networks, beside the competitive and cartel outcomes."""
    summary = gridbid.solve(study, set=changes).summary
    _show(as_json, summary, lambda terminal: terminal.print_solution(summary))


@app.command()
def train(
    study: StudyName,
    out: Out = None,
    seeds: Annotated[int | None, Option(metavar="N", help="Train seeds 0 to N-1; 4 if left out.")] = None,
    changes: Set = None,
    resume: Annotated[bool, Option("--resume", help="Go on with the run in --out, or add seeds to it.")] = False,
    start_from: Annotated[Path | None, Option("--from", metavar="RUN", help="Start with this run's policies.")] = None,
    freeze: Annotated[list[str] | None, Option(metavar="FIRM|all", help="Keep its policy; repeatable.")] = None,
    checkpoint_seconds: Annotated[float, Option(metavar="S", help="Time between checkpoints.")] = 60,
    batch: Batch = None,
    workers: WorkerCount = None,
    cluster: ClusterAddress = None,
    report: WithReport = True,
    as_json: Json = False,
) -> None:
    """Train the bidders, measure the Nash gap and write a report."""
    run = gridbid.train(
        study,
        out,
        seeds=seeds,
        set=changes,
        resume=resume,
        start_from=start_from,
        freeze="all" if freeze == ["all"] else freeze or (),
        batch=batch,
        checkpoint_seconds=checkpoint_seconds,
        workers=workers,
        cluster=cluster,
        report=report,
    )
    _show_run(run, report, as_json)


@app.command()
def evaluate(
    run: RunFolder,
    changes: Set = None,
    out: Out = None,
    workers: WorkerCount = None,
    report: WithReport = True,
    as_json: Json = False,
) -> None:
    """Run the frozen policies in a changed scenario, with the Nash gap and a report."""
    _show_run(gridbid.evaluate(run, out, set=changes, workers=workers, report=report), report, as_json)


@app.command()
def export(
    run: RunFolder,
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the files.")],
    seed: Annotated[int, Option(metavar="N", help="Whose policies.")] = 0,
    as_json: Json = False,
) -> None:
    """Write each agent's policy as an ONNX file, checked against onnxruntime."""
    done = gridbid.export(run, out, seed=seed)
    _show(as_json, done, lambda terminal: terminal.print_table(["Agent", "File"], done["files"].items()))


def _show_run(run: "gridbid.Run", report: bool, as_json: bool) -> None:
    def for_people(terminal: Any) -> None:
        terminal.print_run(run.summary)
        terminal.say(f"Report: {run.folder / 'report.html'}" if report else f"Run folder: {run.folder}")

    _show(as_json, {**run.summary, "folder": str(run.folder)}, for_people)


@app.command()
def compare(
    study: Annotated[list[str], Argument(metavar="STUDY...", help="One or more studies; the first is the baseline.")],
    vary: Annotated[list[str] | None, Option(metavar="KEY=A,B", help="Values of a setting; repeat to cross.")] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="What it holds is kept; only the rest is trained.")] = None,
    seeds: Annotated[int | None, Option(metavar="N", help="For each variant; 8 if left out.")] = None,
    batch: Batch = None,
    changes: Set = None,
    workers: WorkerCount = None,
    cluster: ClusterAddress = None,
    report: WithReport = True,
    as_json: Json = False,
) -> None:
    """Train every variant on the same seeds, and report paired differences."""
    done = gridbid.compare(
        study, vary, out, seeds=seeds, set=changes, batch=batch, workers=workers, cluster=cluster, report=report
    )

    def for_people(terminal: Any) -> None:
        terminal.print_comparison(done.summary)
        terminal.say(f"Report: {done.folder / 'report.html'}" if report else f"Folder: {done.folder}")

    _show(as_json, {**done.summary, "folder": str(done.folder)}, for_people)
    if failed := [variant["name"] for variant in done.summary["variants"] if "error" in variant]:
        raise GridbidError(f"These variants failed, and the others are kept: {'; '.join(failed)}")


@app.command()
def collusion(
    run: RunFolder,
    controls: Annotated[bool, Option(help="Also train without memory and without patience.")] = True,
    workers: WorkerCount = None,
    cluster: ClusterAddress = None,
    as_json: Json = False,
) -> None:
    """Tell tacit collusion from market power and from failed learning."""
    found = gridbid.collusion(run, controls=controls, workers=workers, cluster=cluster)

    def for_people(terminal: Any) -> None:
        terminal.print_collusion(found)
        terminal.say(f"Report: {found['report']}")

    _show(as_json, found, for_people)


@app.command()
def report(run: RunFolder, as_json: Json = False) -> None:
    """Draw a run's report and figures again."""
    path = gridbid.report(run)
    _show(as_json, {"report": str(path)}, lambda terminal: terminal.say(f"Report: {path}"))


@app.command()
def fleet(
    study: Annotated[str, Argument(metavar="STUDY|TABLE", help="A study, or a table of generators.")],
    changes: Set = None,
    as_json: Json = False,
) -> None:
    """Show how the generators are read, with their costs worked out."""
    summary = gridbid.fleet(study, set=changes).summary
    _show(as_json, summary, lambda terminal: terminal.print_fleet(summary))


@app.command()
def series(
    file: Annotated[Path, Argument(help="A CSV, XLSX or Parquet file.")],
    column: Annotated[list[str] | None, Option(help="The header of the values; several are summed.")] = None,
    where: Annotated[list[str] | None, Option(metavar="COLUMN=VALUE", help="Keep only these rows.")] = None,
    unit: Annotated[str | None, Option(help="Such as kW or MWh, if the header has none.")] = None,
    timezone: Annotated[str | None, Option(help="Such as Europe/Berlin.")] = None,
    stamp: Annotated[str | None, Option(metavar="start|end", help="Which end of its interval a stamp marks.")] = None,
    time_column: Annotated[str | None, Option(help="The header of the time stamps.")] = None,
    date_format: Annotated[str | None, Option(help="Such as %d/%m/%Y %H:%M.")] = None,
    decimal: Annotated[str | None, Option(metavar=".|,", help="The decimal mark.")] = None,
    sheet: Annotated[str | None, Option(help="The sheet of a workbook.")] = None,
    encoding: Annotated[str | None, Option(help="Such as gbk; UTF-8 if left out.")] = None,
    as_json: Json = False,
) -> None:
    """Show how a time series is read."""
    if any("=" not in condition for condition in where or ()):
        raise InputError("--where needs COLUMN=VALUE, such as zone=RTO.")
    summary = gridbid.series(
        file,
        column=column or (),
        where=dict(condition.split("=", 1) for condition in where or ()),
        unit=unit,
        timezone=timezone,
        stamp=stamp,
        time_column=time_column,
        date_format=date_format,
        decimal=decimal,
        sheet=sheet,
        encoding=encoding,
    ).summary()
    rows = [(key, f"{value:,}" if isinstance(value, int) else value) for key, value in summary.items()]
    _show(as_json, summary, lambda terminal: terminal.print_table(["", ""], rows))


def main() -> None:
    gc.set_threshold(100_000)  # a command is short, and loading pandas and Matplotlib makes many objects that live on
    try:
        app(prog_name="gridbid")
    except GridbidError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
    finally:
        if workers := sys.modules.get("gridbid.workers.processes"):
            workers.stop_workers()
