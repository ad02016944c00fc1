"""The two chapter runners: sequential Jupyter kernels, and parallel worker processes."""

import multiprocessing
import sys
from collections import deque
from collections.abc import Callable, Generator
from multiprocessing import forkserver
from multiprocessing.connection import wait
from typing import Any

lazy from joblib import cpu_count

from aebook.site.execution.hooks import wrap_in_dependency_tracking_cells
from aebook.site.execution.limits import (
    POLL_INTERVAL,
    CellTimeoutMonitor,
    get_cell_timeout,
    get_thread_count,
)
from aebook.site.execution.outputs import Outputs
from aebook.site.execution.worker import run_cells_and_send_outputs
from aebook.site.parsing.chapter import Chapter
from aebook.site.project import Project
lazy from aebook.site.execution.kernel import run_in_kernel

#: Each chapter, the outputs of its cells (with the hook cells) up to a failure, and its seconds.
ChapterRuns = Generator[tuple[Chapter, list[Outputs], float]]
Runner = Callable[[list[Chapter], Project], ChapterRuns]

#: Windows cannot fork, and on macOS forking is unsafe once system libraries are loaded.
START_METHOD = "forkserver" if sys.platform == "linux" else "spawn"
PRELOADED_MODULES = [
    "aebook.site.execution.preload",
    "IPython.core.interactiveshell",
    "matplotlib.font_manager",
    "yaml",
]


def run_chapters_in_serial_kernels(chapters: list[Chapter], project: Project) -> ChapterRuns:
    """Run the chapters one at a time, each in a new kernel, as Jupyter Book does."""
    for chapter in chapters:
        cell_sources = wrap_in_dependency_tracking_cells(
            [cell.text for cell in chapter.code_cells], project.root
        )
        yield chapter, *run_in_kernel(cell_sources, chapter.directory, get_cell_timeout(project))


def run_in_processes(chapters: list[Chapter], project: Project) -> ChapterRuns:
    """Run the chapters in parallel, each in a new process. On Linux they share imports."""
    # With more threads than cores, torch's threads busy-wait for each other.
    max_workers = max(cpu_count() // get_thread_count(), 1)
    # A single chapter starts sooner if it imports only what it needs.
    start_fork_server(project, preload_libraries=len(chapters) > 1)
    return _run_workers_and_yield_outputs(chapters, project, max_workers)


def start_fork_server(project: Project, *, preload_libraries: bool = True) -> None:
    """Start the fork server without waiting for its imports, which include ``aebook_preload``."""
    if START_METHOD == "forkserver":
        libraries = project.get_sphinx_setting("aebook_preload", []) if preload_libraries else []
        forkserver.set_forkserver_preload([*PRELOADED_MODULES, *libraries])
        forkserver.ensure_running()


class WorkerHandle:
    """Starts the worker process of one chapter, and receives its outputs."""

    def __init__(self, chapter: Chapter, project: Project) -> None:
        self.chapter = chapter
        self.cell_outputs: list[Outputs] = []
        self.sources = wrap_in_dependency_tracking_cells(
            [cell.text for cell in chapter.code_cells], project.root
        )
        timeout = get_cell_timeout(project)
        context: Any = multiprocessing.get_context(START_METHOD)
        self.receiver, sender = context.Pipe(duplex=False)
        arguments = self.sources, chapter.directory, sender
        self.process = context.Process(target=run_cells_and_send_outputs, args=arguments)
        self.process.start()
        sender.close()
        self.monitor = CellTimeoutMonitor(self.process.pid, timeout)

    def receive_outputs_and_check_done(self) -> bool:
        """Receive the pending outputs. Return whether the chapter finished, failed or timed out."""
        try:
            while self.receiver.poll():
                outputs = self.receiver.recv()
                self.cell_outputs.append(outputs)
                self.monitor.start_cell_timer()
                has_failed = any(output["output_type"] == "error" for output in outputs)
                if has_failed or len(self.cell_outputs) == len(self.sources):
                    return True
            self.monitor.update_timers()
            if not (self.cell_outputs and self.monitor.has_timed_out):  # start-up has no timeout
                return False
        except EOFError, OSError:
            pass  # the process died
        self.cell_outputs.append([self.monitor.make_timeout_or_crash_output()])
        return True

    def kill_process(self) -> None:
        self.monitor.kill_process_tree()
        self.process.join()


def _run_workers_and_yield_outputs(
    chapters: list[Chapter], project: Project, max_workers: int
) -> ChapterRuns:
    pending_chapters = deque(chapters)
    running_workers: list[WorkerHandle] = []
    finished_workers: deque[WorkerHandle] = deque()
    try:
        while pending_chapters or running_workers or finished_workers:
            while pending_chapters and len(running_workers) < max_workers:
                running_workers.append(WorkerHandle(pending_chapters.popleft(), project))
            while (
                finished_workers
            ):  # after starting new workers, so that no core idles during the yield
                worker = finished_workers.popleft()
                yield worker.chapter, worker.cell_outputs, worker.monitor.total_seconds
            wait(
                [worker.receiver for worker in running_workers],
                POLL_INTERVAL if running_workers else 0,
            )
            for worker in running_workers.copy():
                if worker.receive_outputs_and_check_done():
                    worker.process.join(POLL_INTERVAL)  # allow a clean exit first
                    worker.kill_process()
                    running_workers.remove(worker)
                    finished_workers.append(worker)
    finally:
        for worker in running_workers:
            worker.kill_process()
