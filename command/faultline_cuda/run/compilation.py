"""Carries out one command of a compiler, with a checked object for each source that can have one.

After any failure it falls back on the original command, so a build that worked still works.
"""

from __future__ import annotations

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from faultline_cuda.paths import shown
from faultline_cuda.run.folder import Event, RunFolder
from faultline_cuda.run.linking import runtime_libraries
from faultline_cuda.toolchain.command_line import (
    COMPILE_ONLY,
    KEEPS_INTERMEDIATES,
    LISTS_HEADERS,
    CommandLine,
)


def unchecked_event(command: CommandLine, source: str, reason: str) -> Event:
    text = f"{shown(source)}: not checked, and built as it was: {reason}"
    if not command.is_cuda(source):
        return Event(text=text)
    return Event("unchecked", str(Path(source).resolve()), text=text)


def _leaves_more_than(target: Path) -> bool:
    """Whether the compiler wrote files beside an object, or the program will write some there."""
    others = [file for file in target.parent.iterdir() if file != target]
    return bool(others) or os.fsencode(target.parent) in target.read_bytes()


class Compilation:
    def __init__(
        self, command: CommandLine, original: list[str], run: RunFolder, scratch: Path
    ) -> None:
        self.command, self.original, self.run, self.scratch = command, original, run, scratch
        self._events: dict[str, list[Event]] = {}  # By source, once its object is written.
        self._unchecked: dict[str, str] = {}  # Each source that is built without checks, and why.

    def _compile_checked(self, source: str, target: Path) -> bool:
        try:
            # Imported late: it loads the C++ parser, which a link or a `--version` does not need.
            from faultline_cuda.run.checked_object import CheckedObject

            folder = Path(tempfile.mkdtemp(dir=self.scratch))
            checked = CheckedObject(self.command, source, target, self.run, folder)
            if not checked.write():
                return False
        except Exception as error:  # Even a bug of ours must not fail the build.
            reason = str(error).strip() or type(error).__name__
            self._unchecked[source] = reason.splitlines()[0]
            return False
        self._events[source] = checked.events
        return True

    def _run_original(self) -> int:
        return subprocess.call([*self.original, *runtime_libraries(self.command)], close_fds=False)

    def _write_dependencies(self, source: str, target: Path) -> int:
        """Writes the original source's dependency file, so the build tool knows when to rebuild."""
        command = self.command
        if not command.has("-MD", "-MMD"):
            return 0
        given = [w for a in command.arguments if a.name in ("-MT", "-MQ", "-MP") for w in a.words]
        if not command.has("-MT", "-MQ"):
            given += ["-MT" if command.is_nvcc else "-MQ", str(target)]
        given += ["-MF", command.value("-MF") or str(target.with_suffix(".d"))]
        mode = "-M" if command.has("-MD") else "-MM"
        words = command.for_one_file().without(*COMPILE_ONLY).words()
        return subprocess.call([*words, mode, *given, source], close_fds=False)

    def _compile_unchecked(self, source: str, output: Path) -> int:
        mode = [] if self.command.has("-dc", "-dw") else ["-c"]
        words = self.command.for_one_file().words()
        return subprocess.call([*words, *mode, source, "-o", output], close_fds=False)

    def _private_object(self, source: str) -> Path:
        """It keeps its source's name, since -lib stores that name in the archive."""
        return Path(tempfile.mkdtemp(dir=self.scratch), f"{Path(source).stem}.o")

    def _place_checked(self, source: str) -> bool:
        target = self.command.object_of(source)
        if target.is_file() or not target.exists():
            is_written = self._compile_checked(source, target)
        elif is_written := self._compile_checked(source, private := self._private_object(source)):
            with private.open("rb") as data, target.open("wb") as device:  # Such as /dev/null.
                shutil.copyfileobj(data, device)
        if is_written:
            self.run.post(Event("output", str(target.absolute())))
        return is_written

    def _compile_only(self) -> int:
        checked = list(filter(self._place_checked, self.command.sources()))
        if not checked:
            return self._run_original()
        status = 0
        if len(checked) < len(self.command.inputs()):
            status = subprocess.call(self.command.without_inputs(checked).words(), close_fds=False)
        for source in checked:
            status = status or self._write_dependencies(source, self.command.object_of(source))
        return status

    def _compile_and_link(self) -> int:
        objects = {source: self._private_object(source) for source in self.command.sources()}
        checked = [source for source in objects if self._compile_checked(source, objects[source])]
        # nvcc's own objects are temporary too, so it would leave those files nowhere better.
        if not self.command.is_nvcc and any(_leaves_more_than(objects[each]) for each in checked):
            reason = "its options name more files after its object. Compile it with -c, then link"
            self._unchecked |= dict.fromkeys(checked, reason)
            self._events, checked = {}, []
        if not checked:
            return self._run_original()
        output = self.command.output("a.out")
        for source, target in objects.items():
            status = 0 if source in checked else self._compile_unchecked(source, target)
            if status != 0:
                return status
        self._post_finished()  # With -run, the program starts before nvcc ends.
        self.run.post(Event("output", str(output.absolute())))
        link = self.command.with_objects(objects)
        return subprocess.call([*link.words(), *runtime_libraries(link)], close_fds=False)

    def _post_finished(self) -> None:
        for source in list(self._events):
            self._post(source, self._events.pop(source))

    def _post(self, source: str, events: list[Event]) -> None:
        """PyTorch does not compile a file again, so startup/ repeats what is kept here."""
        target = self.command.object_of(source).absolute()
        if self.command.has(*COMPILE_ONLY) and target.is_relative_to(self.run.settings().cache):
            kept = b"".join(event.line() for event in events if event.kind == "unchecked")
            target.with_name(target.name + ".events").write_bytes(kept)
        for event in events:
            self.run.post(event)

    def _has_files_that_only_the_original_writes(self) -> bool:
        command = self.command
        lists_at_a_link = command.has("-MD", "-MMD") and not command.has(*COMPILE_ONLY)
        keeps = command.matches(KEEPS_INTERMEDIATES) or command.matches(LISTS_HEADERS)
        return lists_at_a_link or keeps

    def finish(self) -> int:
        cuda = [str(Path(s).resolve()) for s in self.command.sources() if self.command.is_cuda(s)]
        for source in cuda:
            self.run.post(Event("started", source, str(os.getpid())))
        compiles_only = self.command.has(*COMPILE_ONLY)
        status = 0
        if self._has_files_that_only_the_original_writes():
            words = self.command.without("-run", "--run", "-run-args").words()
            status = subprocess.call([*words, *runtime_libraries(self.command)], close_fds=False)
        status = status or (self._compile_only() if compiles_only else self._compile_and_link())
        self._post_finished()
        # If the unchecked build failed too, the compiler's own message is enough.
        has_run = self.command.has("-run", "--run") and self.command.output("a.out").exists()
        for source, reason in self._unchecked.items() if status == 0 or has_run else ():
            self._post(source, [unchecked_event(self.command, source, reason)])
        for source in cuda if status != 0 else ():
            self.run.post(Event("failed", source))
        return status
