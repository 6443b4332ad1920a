"""Compiles snippets as a user would: against the headers alone."""

import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
NVCC = os.environ["FAULTLINE_TEST_NVCC"]
CXX = os.environ["FAULTLINE_TEST_CXX"]
INCLUDE = f"-I{ROOT / 'include'}"
PRELUDE = "#include <faultline/faultline.hpp>\nnamespace fl = faultline;\n"


def attempt(*command, **options):
    return subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False, **options
    )


def succeed(*command, **options):
    result = attempt(*command, **options)
    assert result.returncode == 0, result.stdout
    return result.stdout


def write(path, text):
    path.write_text(PRELUDE + text)
    return path


def first_error(result):
    assert result.returncode != 0
    return next(line for line in result.stdout.splitlines() if "error" in line)


def tour_output(checked):
    """The lines that tour.cu must print."""
    tour = ROOT / "tests/compile/tour.cuh"
    lines = enumerate(tour.read_text().splitlines(), start=1)
    marked = [f"{tour}:{n}" for n, text in lines if text.endswith("// faults")]
    return [*(reversed(marked) if checked else []), "42"]
