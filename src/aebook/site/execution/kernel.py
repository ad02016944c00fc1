"""Runs cells in a Jupyter kernel."""

import threading
from pathlib import Path
from typing import Any, override

import nbformat
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, DeadKernelError

from aebook.site.execution.limits import POLL_INTERVAL, CellTimeoutMonitor
from aebook.site.execution.outputs import Outputs, make_clear_output_marker

KERNEL_OPTIONS = [
    "--HistoryManager.enabled=False",
    "--log-level=ERROR",
    "--IPKernelApp.capture_fd_output=False",  # hooks.py captures it without a race condition
]


class ClearOutputRecordingClient(NotebookClient):
    """Records each ``clear_output`` message as a marker instead of discarding the outputs."""

    @override
    def clear_output(self, outs: list[Any], msg: dict[str, Any], cell_index: int) -> None:
        outs.append(nbformat.from_dict(make_clear_output_marker(msg["content"]["wait"])))


def run_in_kernel(
    cell_sources: list[str], directory: Path, timeout: float
) -> tuple[list[Outputs], float]:
    """Return the outputs of ``cell_sources`` up to the first failure, and the seconds taken."""
    is_finished = threading.Event()
    monitor: CellTimeoutMonitor
    current_index = 0

    def start_cell_timer(cell_index: int, **_: Any) -> None:
        nonlocal monitor, current_index
        if cell_index == 0:
            monitor = CellTimeoutMonitor(kernel_manager.provisioner.pid, timeout)
            threading.Thread(target=enforce_timeout, daemon=True).start()
        monitor.start_cell_timer()
        current_index = cell_index

    def enforce_timeout() -> None:
        while not is_finished.wait(POLL_INTERVAL):
            monitor.update_timers()
            if monitor.has_timed_out and current_index > 0:  # start-up has no timeout
                monitor.kill_process_tree()

    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cell_sources)))
    # With no kernel directories, "python3" is this interpreter whatever the user has registered.
    kernel_manager: Any = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    client = ClearOutputRecordingClient(
        notebook,
        kernel_manager,
        force_raise_errors=True,
        extra_arguments=KERNEL_OPTIONS,
        on_cell_execute=start_cell_timer,
    )
    try:
        client.execute(cwd=str(directory), cleanup_kc=True)
    except CellExecutionError:
        pass  # the error is among the cell's outputs
    except DeadKernelError:
        notebook.cells[current_index].outputs = [monitor.make_timeout_or_crash_output()]
    finally:
        is_finished.set()
    return [cell.outputs for cell in notebook.cells[: current_index + 1]], monitor.total_seconds
