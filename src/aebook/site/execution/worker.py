"""The entry point of a chapter's worker process."""

import gc
import multiprocessing
import os
import signal
import threading
from multiprocessing.connection import Connection
from pathlib import Path

from aebook.site.execution.outputs import Outputs
lazy from aebook.site.execution.shell import run_cells


def run_cells_and_send_outputs(
    sources: list[str], directory: Path, sender: Connection[Outputs]
) -> None:
    """Run ``sources`` in ``directory``, and send each cell's outputs through ``sender``."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Ctrl-C, the parent kills its workers
    _exit_with_parent()
    os.chdir(directory)
    gc.freeze()  # exclude the preloaded libraries from collection; see preload.py
    gc.set_threshold(20_000)
    gc.enable()
    for outputs in run_cells(sources):
        sender.send(outputs)


def _exit_with_parent() -> None:
    """Start a thread that exits this process when its parent exits or is killed."""

    def wait_for_parent_then_exit() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=wait_for_parent_then_exit, daemon=True).start()
