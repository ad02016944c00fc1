"""The two runners produce the same outputs, and no cell can hang a build."""

import sys

import pytest

from aebook.evidence.cells import PAYLOAD_MIME_TYPE
from aebook.site.execution import runners
from aebook.site.execution.runners import run_chapters_in_serial_kernels, run_in_processes

with_each_runner = pytest.mark.parametrize(
    "runner", [run_in_processes, run_chapters_in_serial_kernels]
)

OUTPUT_EDGE_CASES = [
    "import os\nos.write(1, b'from C\\n');",
    "from IPython.display import clear_output, display\nfrom aebook.evidence import publish\n"
    "print('gone')\npublish(kept=1)\nclear_output()\nprint('a', flush=True)\nprint('b')",
    "print('old')\nclear_output(wait=True)\nprint('new')\nclear_output(wait=True)",
    "display(1, display_id='n').update(2)",
    "6 * 7",
    "os.write(2, b'trouble')\nclear_output()",
]


@pytest.mark.parametrize(
    ("runner", "start_method"),
    [(run_in_processes, None), (run_in_processes, "spawn"), (run_chapters_in_serial_kernels, None)],
)
def test_runners_produce_identical_outputs(chapter, monkeypatch, runner, start_method):
    monkeypatch.setattr(runners, "START_METHOD", start_method or runners.START_METHOD)
    chapter.write_cells(*OUTPUT_EDGE_CASES)
    result = chapter.execute_cells(runner)
    assert [
        [output.get("text") or output["data"] for output in cell_outputs]
        for cell_outputs in result.outputs
    ] == [
        ["from C\n"],
        [{PAYLOAD_MIME_TYPE: {"value": "kept", "data": "1"}}, "a\nb\n"],
        ["new\n"],
        [{"text/plain": "2"}],
        [{"text/plain": "42"}],
        ["trouble"],
    ]
    [problem] = result.problems
    assert "the cell warned: trouble" in problem.message


def test_start_method_is_spawn_except_on_linux():
    assert (runners.START_METHOD == "spawn") == (sys.platform != "linux")


@with_each_runner
@pytest.mark.parametrize("hanging_cell", ["import time\ntime.sleep(600)", "x = 9**9**9**9"])
def test_runner_reports_cell_timeout(tiny_book, chapter, runner, hanging_cell):
    tiny_book.append("    aebook_cell_seconds: 2.5", "_config.yml")
    chapter.write_cells("x = 1", hanging_cell, "x = 2")
    [problem] = chapter.execute_cells(runner).problems
    assert str(problem).startswith("book/other.md:9: this cell was stopped after 2.5 seconds")


@with_each_runner
def test_runner_reports_crashed_cell(chapter, runner):
    chapter.write_cells("x = 1", "import os\nos._exit(3)")
    [problem] = chapter.execute_cells(runner).problems
    assert str(problem).startswith("book/other.md:9: the process that ran this cell died")
