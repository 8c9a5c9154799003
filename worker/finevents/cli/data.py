"""`finevents data`: import, check, collect and split labelled documents."""

import math
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from finevents.catalogue import DEFAULT_CATALOGUE, Catalogue
from finevents.cli import options
from finevents.cli.output import Skipped, printable
from finevents.cli.train import require_train_extra
from finevents.errors import BadInputError, SetupError
from finevents.files.news import read_news
from finevents.settings import load_settings
from finevents.text.folding import fold
from finevents_training.data import brat, collecting, published, splitting
from finevents_training.data.catalogues import extended_catalogue
from finevents_training.data.labelled import parse, read_documents, write_documents
from finevents_training.data.word2vec import read_vectors

app = typer.Typer(add_completion=False, help="Import, check, collect and split labelled documents.")

Sources = Annotated[list[Path], typer.Argument(metavar="FILE...", show_default=False)]
OwnTypes = Annotated[Path | None, typer.Option("--catalogue", help="Your own event types.")]
Seed = Annotated[int, typer.Option(min=0)]


class Format(StrEnum):
    ccks2020 = "ccks2020"
    fewfc = "fewfc"
    chfinann = "chfinann"
    brat = "brat"


_CONVERTERS = {
    Format.ccks2020: published.from_ccks2020,
    Format.fewfc: published.from_fewfc,
    Format.chfinann: published.from_chfinann,
}


@app.command("import")
def import_(
    format: Format,
    sources: Sources,
    out: Annotated[Path, typer.Option(help="The JSON Lines file to write.")],
    by_line: Annotated[
        bool, typer.Option("--by-line", help="brat: each line is a document, as `collect` writes.")
    ] = False,
    own_types: OwnTypes = None,
) -> None:
    """Convert a published data set, or brat files or folders, to the labelled format.

    A bad annotation is named by file and line, the rest go on, and the exit status is 1.
    """
    if out.resolve() in [source.resolve() for source in sources]:
        raise SetupError(f"{out} is one of the files to read")
    catalogue, skipped = _catalogue(own_types), Skipped()
    documents = [
        document
        for source in sources
        for document in (
            brat.read_brat(source, catalogue, by_line, skipped.report)
            if format is Format.brat
            else published.read_checked(source, _CONVERTERS[format], skipped.report)
        )
    ]
    if not documents:
        raise BadInputError("no document could be read")
    write_documents(out, documents)
    quiet = sum(not document.events for document in documents)
    print(printable(f"{out}: {len(documents):,} documents, {quiet:,} of them without an event"))
    raise typer.Exit(skipped.status)


@app.command()
def check(files: Sources, own_types: OwnTypes = None) -> None:
    """Name the bad lines of labelled files, and the values that are not in their text."""
    convert, skipped = partial(parse, catalogue=_catalogue(own_types)), Skipped()
    for path in files:
        documents = list(published.read_checked(path, convert, skipped.report))
        events = sum(len(document.events) for document in documents)
        print(printable(f"{path}: {len(documents):,} documents, {events:,} events"))
    raise typer.Exit(skipped.status)


@app.command()
def split(
    file: Path,
    out: Annotated[Path, typer.Option(help="The folder for <set>.train, .dev and .test.jsonl.")],
    shares: Annotated[str, typer.Option(help="Of train, dev and test.")] = "8:1:1",
    seed: Seed = 1,
    own_types: OwnTypes = None,
) -> None:
    """Split a labelled file so that near-duplicates stay in one part."""
    try:
        weights = [float(share) for share in shares.split(":")]
    except ValueError:
        weights = []
    if len(weights) not in (2, 3) or not all(0 < weight < math.inf for weight in weights):
        raise SetupError("--shares takes two or three positive numbers, as in 8:1:1")
    parts = splitting.split(read_documents(file, _catalogue(own_types)), weights, seed)
    for name, documents in zip(("train", "dev", "test"), parts, strict=False):
        write_documents(path := out / f"{file.stem}.{name}.jsonl", documents)
        print(printable(f"{path}: {len(documents):,} documents"))


@app.command()
def collect(
    files: Sources,
    out: Annotated[Path, typer.Option(help="A new folder for the brat project.")],
    types: Annotated[
        list[str] | None, typer.Option("--type", help="Only this type; may be repeated.")
    ] = None,
    keywords: Annotated[
        list[str] | None, typer.Option("--keyword", help="A seed beside the types' triggers.")
    ] = None,
    vectors: Annotated[
        Path | None, typer.Option(help="A word2vec text file; else it is trained on the news.")
    ] = None,
    widen: Annotated[int, typer.Option(min=0, help="Words to add for each seed.")] = 5,
    limit: Annotated[int, typer.Option(min=1, help="Sentences for each type.")] = 500,
    seed: Seed = 1,
    own_types: OwnTypes = None,
    input_fields: options.InputFields = None,
) -> None:
    """Find sentences worth annotating in news files, and write them as a brat project."""
    if out.exists() and any(out.iterdir()):
        raise SetupError(f"{out} is not empty, and may hold annotations")
    known = _catalogue(own_types).types
    if unknown := set(types or ()) - known.keys():
        raise SetupError(f"the catalogue has no type {min(unknown)}")
    chosen = {name: known[name] for name in types or known}
    seeds = {
        name: [fold(word) for word in (*each.triggers, *(keywords or ())) if word] or [each.label]
        for name, each in chosen.items()
    }
    skipped = Skipped()
    news = read_news(files, load_settings(input_fields=input_fields))
    corpus = collecting.sentences_of(skipped.sift(news))
    if widen:
        if not vectors:
            require_train_extra("gensim", "rjieba")
        every = [word for words in seeds.values() for word in words]
        known_words = (
            read_vectors(vectors) if vectors else collecting.train_vectors(corpus, every, seed)
        )
        seeds = {name: collecting.widen(words, known_words, widen) for name, words in seeds.items()}
    sentences = collecting.candidates(corpus, seeds, limit, seed)
    brat.write_project(out, sentences, chosen)
    for name, words in seeds.items():
        print(printable(f"{name}: {' '.join(words)}"))
    print(printable(f"{out}: {len(sentences):,} of {len(corpus):,} sentences"))
    raise typer.Exit(skipped.status)


def _catalogue(own_types: Path | None) -> Catalogue:
    return extended_catalogue(DEFAULT_CATALOGUE, own_types)[1]
