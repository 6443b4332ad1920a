"""The manual agrees with the code."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/**/README.md")]
COMPILED = [
    file
    for folder in ("bench", "examples", "tests")
    for file in (ROOT / folder).rglob("*")
    if file.suffix in (".cu", ".cuh", ".cpp", ".hpp")
]

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def squeezed(text):
    return "".join(text.split())


@each_page
def test_snippets_come_from_compiled_code(page):
    sources = [squeezed(file.read_text()) for file in COMPILED]
    for block in re.findall(r"^```cpp\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE):
        for part in re.split(r"^// (?:Before|After)\n|\n\n", block, flags=re.MULTILINE):
            assert any(squeezed(part) in source for source in sources), part


def text_of(file, scratch):
    """A path patched/BUG/examples/NAME/FILE is in the build's copy, which has that fix undone."""
    if not file.startswith("patched/"):
        return (ROOT / file).read_text()
    _, bug, source = file.split("/", 2)
    example = Path(source).parent
    shutil.copytree(ROOT / example, scratch / example, dirs_exist_ok=True)
    fix = ROOT / example / "fixes" / f"{bug}.patch"
    subprocess.run(["patch", "--reverse", "--force", "-p0", "-i", fix], cwd=scratch, check=True)
    return (scratch / source).read_text()


@each_page
def test_reports_quote_the_line_that_they_name(page, tmp_path):
    for file, line, quoted in re.findall(r"at    (\S+):(\d+) .*\n +\|     (.*)", page.read_text()):
        assert text_of(file, tmp_path).splitlines()[int(line) - 1].strip() == quoted


@each_page
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", prose):
        assert (page.parent / target).exists(), target


def test_every_setting_is_in_the_table():
    table = (ROOT / "docs/settings.md").read_text()
    code = "".join(file.read_text() for file in (ROOT / "include").rglob("*.*"))
    code += (ROOT / "CMakeLists.txt").read_text()
    names = set(re.findall(r"(?:\"|#ifndef |!defined\(|option\()(FAULTLINE_[A-Z_]+)", code))
    assert len(names) > 10
    assert {name for name in names if f"`{name}`" not in table} == set()
