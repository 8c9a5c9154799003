"""What README.md and docs/ show must work. Their SQL is run by the store's tests."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from finevents.cli.main import run
from finevents.demo import service as embedded
from finevents.files.news import read_news
from finevents.resources import SAMPLE_NEWS
from finevents.settings import load_settings

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]

# A line is run if it has only these commands. The others install, never end, or need Docker or
# training data; of those, the `finevents` flags are still checked.
RUNNABLE = re.compile(
    r"finevents (extract|demo|migrate|publish|events|securities|dead-letters|reprocess)\b"
    r"|(echo|printf|cat|head) |export FINEVENTS_(INPUT_FIELDS|MIN_CONFIDENCE|TIMEZONE)="
)
# These wait for ever, or name a service, a folder or rows that are not the test's own.
UNRUNNABLE = re.compile(
    r"--(follow|serve|models|\S*url|\S*servers)\b|\$\(|\.env\b|[<>] */| discard "
)


def blocks(page, language):
    text = page.read_text(encoding="utf-8")
    return re.findall(rf"^```(?:{language})\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def shell_lines(page):
    """Each command line, whole even where a backslash or a quote carries it over a line break."""
    for block in blocks(page, "sh|bash"):
        pending = ""
        for line in block.replace("\\\n", " ").splitlines(keepends=True):
            pending += line
            try:
                found = commands(pending)
            except ValueError:
                continue
            if found:
                yield pending.strip()
            pending = ""


def commands(line):
    """The words of each command in a line, less its redirections."""
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    found = [[]]
    for word in lexer:
        if word in ("|", "&&", ";", "&"):
            found.append([])
        elif word in ("<", ">", ">>"):
            next(lexer)
        else:
            found[-1].append(word.removeprefix(".venv/bin/"))
    return [words for words in found if words]


def runnable_lines(page):
    return [
        line
        for line in shell_lines(page)
        if not UNRUNNABLE.search(line)
        and all(RUNNABLE.match(" ".join(words)) for words in commands(line))
    ]


def pages_with(find):
    return [pytest.param(page, id=page.name) for page in PAGES if find(page)]


@pytest.fixture(scope="module")
def environment():
    """A running service that has read the sample news."""
    with embedded.start(load_settings()) as service:
        service.process(list(read_news([SAMPLE_NEWS], service.settings)))
        yield os.environ | {
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
            "FINEVENTS_DATABASE_URL": service.settings.require_database_url(),
            "FINEVENTS_KAFKA_BOOTSTRAP_SERVERS": service.settings.require_bootstrap_servers(),
        }


@pytest.fixture
def folder(tmp_path):
    """With the files that the pages take a reader to have."""
    shutil.copy(SAMPLE_NEWS, tmp_path / "news.jsonl")
    listing = "code,exchange,short_name,full_name\n609921,SH,沅汐电子,沅汐电子股份有限公司\n"
    (tmp_path / "securities.csv").write_text(listing, encoding="utf-8")
    return tmp_path


def check(command, folder, environment):
    options = {"stdin": subprocess.DEVNULL, "capture_output": True, "encoding": "utf-8"}
    done = subprocess.run(command, cwd=folder, env=environment, **options)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", pages_with(runnable_lines))
def test_the_commands_run(page, folder, environment):
    script = "\n".join(runnable_lines(page)).replace(".venv/bin/", "")
    check(["bash", "-exo", "pipefail", "-c", script], folder, environment)


@pytest.mark.parametrize("page", pages_with(lambda page: blocks(page, "python")))
def test_the_python_runs(page, folder, environment):
    check([sys.executable, "-c", "\n".join(blocks(page, "python"))], folder, environment)


def test_every_command_and_flag_that_is_shown_exists(capsys):
    shown = [
        words[words.index("finevents") + 1 :]
        for page in PAGES
        for line in shell_lines(page)
        for words in commands(line)
        if next((word for word in words if "=" not in word), "") == "finevents"
    ]
    assert shown and [words for words in shown if run([*words, "--help"])] == []


def test_every_link_between_pages_leads_somewhere():
    broken = []
    for page in PAGES:
        text = page.read_text(encoding="utf-8")
        for name, anchor in re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)\)", text):
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {name}#{anchor}")
    assert broken == []


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
