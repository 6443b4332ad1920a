"""Which files have changed, and which source files show a linter each of them."""

from __future__ import annotations

import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

from tools.dev import system


def git(*arguments: str) -> list[str] | None:
    """The entries that a git command prints, or None if it fails."""
    command = ["git", *arguments]
    result = subprocess.run(command, cwd=system.ROOT, capture_output=True, text=True, check=False)
    return re.findall(r"[^\0\n]+", result.stdout) if result.returncode == 0 else None


def changed_files() -> list[Path]:
    """Those that differ from the upstream branch, or with no upstream from the last commit."""
    [base] = git("merge-base", "HEAD", "@{upstream}") or ["HEAD"]
    edited = git("diff", "--name-only", "-z", "--relative", "--diff-filter=d", base)
    added = git("ls-files", "-z", "--others", "--exclude-standard")
    if edited is None or added is None:
        raise system.DevError("git cannot say what has changed here. Give some paths, or --all.")
    return [Path(name) for name in [*edited, *added]]


def includes(file: Path, header: Path) -> bool:
    names = re.findall(r'^#include ["<](.+)[">]', (system.ROOT / file).read_text(), re.MULTILINE)
    return any(
        file.parent / name == header or ("/" in name and header.match(name)) for name in names
    )


def nearest_source(header: Path, files: Sequence[Path]) -> Path | None:
    """The .cpp or .cu file among `files` that reaches the header through the fewest includes."""
    reached = [header]
    for included in reached:
        if included.suffix in (".cpp", ".cu"):
            return included
        reached += [file for file in files if file not in reached and includes(file, included)]
    return None
