"""`finevents evaluate`: the product's events beside labelled ones."""

import json
from pathlib import Path
from typing import Annotated

import typer

from finevents.cli import options
from finevents.cli.output import print_table, printable, progress
from finevents.errors import BadInputError
from finevents.extraction.pipeline import Extractor
from finevents.messages import News
from finevents.settings import load_settings
from finevents_training.data.labelled import Scope, read_documents
from finevents_training.report import Evaluation, html_report
from finevents_training.scoring import Scores, from_event

app = typer.Typer(add_completion=False)
_DOCUMENTS_AT_ONCE = 64


@app.command()
def evaluate(
    files: Annotated[
        list[Path], typer.Argument(help="Labelled files, or folders of <set>.dev.jsonl.")
    ],
    report: Annotated[
        Path | None, typer.Option(help="Write an HTML page of the errors, shown in their text.")
    ] = None,
    strict: Annotated[
        bool,
        typer.Option("--strict", help="Count unlabelled records of partial documents as wrong."),
    ] = False,
    as_json: Annotated[
        bool, typer.Option("--json", help="One line of JSON for each file.")
    ] = False,
    models: options.Models = None,
    min_confidence: options.MinConfidence = None,
    triton_url: options.TritonUrl = None,
) -> None:
    """Score a bundle on labelled documents, by type and by role."""
    settings = load_settings(models=models, min_confidence=min_confidence, triton_url=triton_url)
    evaluations = []
    with Extractor.from_settings(settings) as extractor:
        for path in (path for given in files for path in _labelled_files(given)):
            evaluations.append(evaluation := _evaluate(extractor, path, strict))
            if as_json:
                print(json.dumps(evaluation.as_json()))
                continue
            print(printable(evaluation.name), flush=True)
            print_table(*evaluation.by_role())
            print_table(*evaluation.by_type())
            for name, value in evaluation.other_figures().items():
                print(f"{name} {value:.3f}")
    if report:
        report.parent.mkdir(parents=True, exist_ok=True)
        report.write_text(html_report(evaluations), encoding="utf-8", errors="replace")


def _labelled_files(path: Path) -> list[Path]:
    if files := sorted(path.glob("*.dev.jsonl")) if path.is_dir() else [path]:
        return files
    raise BadInputError(f"{path} has no <set>.dev.jsonl")


def _evaluate(extractor: Extractor, path: Path, strict: bool) -> Evaluation:
    catalogue = extractor.bundle.catalogue
    if not (documents := read_documents(path, catalogue)):
        raise BadInputError(f"{path} has no documents")
    evaluation = Evaluation(str(path), Scores(Scope.of(documents, catalogue), strict))
    with progress(printable(path.name), len(documents)) as advance:
        for start in range(0, len(documents), _DOCUMENTS_AT_ONCE):
            some = documents[start : start + _DOCUMENTS_AT_ONCE]
            news = [News(id=each.id, title=each.title, text=each.text) for each in some]
            for document, events in zip(some, extractor.extract_batch(news), strict=True):
                evaluation.add(document, [from_event(event) for event in events])
            advance(len(some))
    return evaluation
