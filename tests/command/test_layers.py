"""Imports and includes in command/ point one way, and the library includes nothing from there."""

import ast
import re
import subprocess
import sys
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PACKAGE = ROOT / "command/faultline_cuda"
NATIVE = ROOT / "command/native"

SHARED = ("errors.py", "paths.py", "terminal.py")
COMPILING = (*SHARED, "toolchain", "frontend")
# Each layer is a folder or a single file, with the other layers that it may import.
PYTHON_LAYERS = {
    **dict.fromkeys(SHARED, ()),
    "toolchain": SHARED,
    "frontend": (*SHARED, "toolchain"),
    "report": SHARED,
    "check": COMPILING,
    "port": (*COMPILING, "check"),
    "run/startup": (),
    "run/startup/faultline_startup": (),
    "run/rules": ("frontend",),
    "run": (*COMPILING, "report", "run/rules"),
    "__init__.py": (*SHARED, "report"),
    "cli.py": (*SHARED, "__init__.py", "check", "port", "report", "run"),
    "__main__.py": ("cli.py",),
}
# The same for includes. Any of these may also include the library.
NATIVE_LAYERS = {
    "interceptor": (),
    "library_macros": (),
    "type_probe": (),
    "ptx": (),
    "description": (),
    "instrument/body": ("ptx", "description"),
    "instrument/values": ("instrument/body", "description"),
    "instrument": ("instrument/values", "instrument/body", "ptx", "description"),
    "runtime": ("description",),
    "source_checks": ("runtime",),
    "driver": ("runtime",),
    "operators": ("driver", "runtime"),
    "torch": ("operators", "runtime"),
    "triton": ("driver", "runtime"),
}
INCLUDE = re.compile(r'^\s*#\s*include\s*([<"])(.+?)[>"]', re.MULTILINE)


def files_under(folder):
    return sorted(file for file in folder.rglob("*") if file.is_file())


def module_file(package, names):
    """The file of a dotted name, or else of the module in which its last part is defined."""
    path = package.parent.joinpath(*names)
    candidates = [path / "__init__.py", path.with_suffix(".py")]
    candidates += [path.parent / "__init__.py", path.parent.with_suffix(".py")]
    return next((file for file in candidates if file.is_file()), path)


def imported_names(file, package):
    """Every import of a file: at the top, inside a function, or under TYPE_CHECKING."""
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            start = file.relative_to(package.parent).parts[: -node.level] if node.level else ()
            module = node.module.split(".") if node.module else []
            yield from ([*start, *module, alias.name] for alias in node.names)


def import_graph(package):
    return {
        file: {
            module_file(package, names)
            for names in imported_names(file, package)
            if names[0] == package.name
        }
        for file in package.rglob("*.py")
    }


def include_graph(folder):
    """Leaves out includes in angle brackets, which name the library or a system header."""
    return {
        file: {
            (file.parent / name).resolve()
            for quote, name in INCLUDE.findall(file.read_text())
            if quote == '"'
        }
        for file in files_under(folder)
    }


def cycle_in(graph):
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return error.args[1]
    return []


def violations(graph, root, layers):
    def layer_of(file):
        """A sub-folder is a layer of its own, and is never part of the folder above it."""
        if file not in graph:
            return None
        path = file.relative_to(root)
        name = path.parent.as_posix() if len(path.parts) > 1 else path.name
        return name if name in layers else None

    found = [f"{file.name} is in no layer" for file in graph if layer_of(file) is None]
    for file, used in graph.items():
        if layer := layer_of(file):
            allowed = (layer, *layers[layer])
            found += [f"{file.name} uses {u.name}" for u in used if layer_of(u) not in allowed]
    for cycle in filter(None, [cycle_in(graph), cycle_in(layers)]):
        found.append("a cycle: " + ", ".join(sorted({Path(each).name for each in cycle})))
    return sorted(found)


def includes_from_outside(include_folder):
    """The includes of the library's headers that could find a file of the command."""
    command_files = {file.name for file in files_under(NATIVE)}
    for file in files_under(include_folder):
        for quote, name in INCLUDE.findall(file.read_text()):
            is_own = (include_folder / name).is_file() and ".." not in name
            if not is_own and (quote == '"' or ".." in name or Path(name).name in command_files):
                yield f"{file.name} includes {name}"


def test_python_imports_keep_to_their_layers():
    assert violations(import_graph(PACKAGE), PACKAGE, PYTHON_LAYERS) == []


def test_includes_keep_to_their_layers():
    assert violations(include_graph(NATIVE), NATIVE, NATIVE_LAYERS) == []


def test_every_layer_exists():
    assert [name for name in PYTHON_LAYERS if not (PACKAGE / name).exists()] == []
    assert [name for name in NATIVE_LAYERS if not (NATIVE / name).exists()] == []


def test_only_run_names_the_cpp_that_it_puts_in_a_users_code():
    names = re.compile(r"faultline_run|source_checks")
    others = [file for file in PACKAGE.rglob("*.py") if not file.is_relative_to(PACKAGE / "run")]
    assert [file for file in others if names.search(file.read_text())] == []


def test_the_library_includes_nothing_of_the_command():
    assert list(includes_from_outside(ROOT / "include")) == []


def test_only_reading_cpp_loads_the_parser():
    modules = ["", ".cli", ".report.command", ".run.command", ".run.compiler"]
    script = "".join(f"import faultline_cuda{name}\n" for name in modules)
    script += "import sys; print('tree_sitter' in sys.modules)"
    output = subprocess.check_output([sys.executable, "-c", script], cwd=PACKAGE.parent, text=True)
    assert output == "False\n"


def tree(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder.resolve()


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("high/c.py", "from p.low.a import x", []),
        ("low/a.py", "import p.high.c", ["a.py uses c.py"]),
        ("low/a.py", "def f():\n  from p.high import c", ["a.py uses c.py"]),
        ("low/a.py", "if TYPE_CHECKING:\n  from ..high.c import x", ["a.py uses c.py"]),
        ("low/a.py", "from . import b", ["a cycle: a.py, b.py"]),
        ("low/new/d.py", "", ["d.py is in no layer"]),
        ("d.py", "", ["d.py is in no layer"]),
    ],
)
def test_a_wrong_import_is_found(tmp_path, name, text, expected):
    files = {"low/a.py": "", "low/b.py": "from p.low.a import x", "high/c.py": "", name: text}
    package = tree(tmp_path / "p", files)
    assert violations(import_graph(package), package, {"low": (), "high": ("low",)}) == expected


def test_a_wrong_include_and_a_cycle_of_layers_are_found(tmp_path):
    files = {"low/a.hpp": '#include "../high/b.hpp"', "high/b.hpp": '#include "gone.hpp"'}
    folder = tree(tmp_path, files)
    graph = include_graph(folder)
    found = violations(graph, folder, {"low": (), "high": ("low",)})
    assert found == ["a.hpp uses b.hpp", "b.hpp uses gone.hpp"]
    assert "a cycle: high, low" in violations(graph, folder, {"low": ("high",), "high": ("low",)})


@pytest.mark.parametrize(
    "include", ['"../../command/a.hpp"', "<../command/a.hpp>", "<runtime/recent_views.hpp>"]
)
def test_an_include_of_the_command_is_found(tmp_path, include):
    folder = tree(tmp_path, {"faultline/a.hpp": f"#include <vector>\n#include {include}"})
    assert list(includes_from_outside(folder)) == [f"a.hpp includes {include[1:-1]}"]
