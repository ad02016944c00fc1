"""Runs cells in an in-process IPython shell, and collects their outputs as a kernel would."""

import io
import sys
import traceback
from base64 import b64encode
from collections.abc import Iterator
from contextlib import redirect_stderr, redirect_stdout
from typing import Any, override

from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from aebook.site.execution.outputs import (
    Output,
    Outputs,
    make_clear_output_marker,
    make_display_output,
    make_error_output,
)


class CapturingStream(io.TextIOBase):
    """Appends written text to ``outputs`` as stream outputs called ``name``."""

    def __init__(self, name: str, outputs: Outputs) -> None:
        self.name, self.outputs = name, outputs

    @override
    def write(self, text: str) -> int:
        if not (self.outputs and self.outputs[-1].get("name") == self.name):
            self.outputs.append({"output_type": "stream", "name": self.name, "text": []})
        self.outputs[-1]["text"].append(text)  # joined later, since += would be quadratic
        return len(text)


class CapturingPublisher(DisplayPublisher):
    """Appends display data and clear markers to ``outputs``."""

    outputs: Outputs

    @override
    def publish(self, data: dict[str, Any], metadata: Any = None, *_: Any, **options: Any) -> None:
        output = make_display_output(dict(data), metadata or {})
        for mime_type, content in data.items():
            if isinstance(content, bytes):
                output["data"][mime_type] = b64encode(content).decode()
        if display_id := (options.get("transient") or {}).get("display_id"):
            output |= {"display_id": display_id, "is_update": bool(options.get("update"))}
        self.outputs.append(output)

    @override
    def clear_output(self, wait: bool = False) -> None:
        self.outputs.append(make_clear_output_marker(wait))


class PublishingDisplayHook(DisplayHook):
    """Publishes the value of a cell's last expression as display data, without a prompt."""

    @override
    def write_output_prompt(self) -> None:
        pass

    @override
    def write_format_data(self, format_dict: dict[str, Any], md_dict: Any = None) -> None:
        InteractiveShell.instance().display_pub.publish(format_dict, md_dict)


class HeadlessShell(InteractiveShell):
    """A shell with no GUI event loop. It prints no tracebacks, since ``run_cells`` reports them."""

    def _do_nothing(self, *_: Any, **__: Any) -> None:
        pass

    showtraceback = showsyntaxerror = enable_gui = _do_nothing


def run_cells(cell_sources: list[str]) -> Iterator[Outputs]:
    """Yield the outputs of each of ``cell_sources``, up to and including the first that fails."""
    shell: Any = HeadlessShell.instance(
        config=Config(HistoryManager={"enabled": False}),
        display_pub_class=CapturingPublisher,
        displayhook_class=PublishingDisplayHook,
    )
    sys.path.insert(0, "")
    for source in cell_sources:
        outputs: Outputs = []
        shell.display_pub.outputs = outputs
        stdout, stderr = CapturingStream("stdout", outputs), CapturingStream("stderr", outputs)
        with redirect_stdout(stdout), redirect_stderr(stderr):
            result = shell.run_cell(source, store_history=True)
        if error := result.error_before_exec or result.error_in_exec:
            yield [*outputs, _convert_exception_to_error_output(error)]
            return
        yield outputs


def _convert_exception_to_error_output(error: BaseException) -> Output:
    """Return an error output whose traceback has ipykernel's format, starting at the cell."""
    traceback_lines: list[str] = []
    for frame in traceback.extract_tb(error.__traceback__):
        if not traceback_lines and frame.name != "<module>":
            continue  # IPython's frames
        if frame.filename.startswith("<ipython"):
            traceback_lines.append(f"Cell In[], line {frame.lineno}")
        else:
            traceback_lines.append(f"File {frame.filename}:{frame.lineno}, in {frame.name}")
    if isinstance(error, SyntaxError) and not traceback_lines:
        traceback_lines = [f"Cell In[], line {error.lineno}"]
    return make_error_output(type(error).__name__, str(error), traceback_lines)
