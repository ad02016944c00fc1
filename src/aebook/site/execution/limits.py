"""The thread limit and the cell timeout of a chapter's process."""

import os
import re
import time
from contextlib import suppress

import psutil

from aebook.site.errors import BookError
from aebook.site.execution.outputs import Output, make_error_output
from aebook.site.project import Project

DEFAULT_CELL_TIMEOUT = 300  # seconds
POLL_INTERVAL = 0.5  # seconds
#: The ``ename`` of the error output of a cell whose process timed out or died.
PROCESS_STOPPED_ERROR = "Stopped"
#: Each library's variable takes precedence over ``OMP_NUM_THREADS``, so all must be set.
THREAD_VARIABLES = [
    "BLIS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "NUMEXPR_NUM_THREADS",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
]


def get_thread_count() -> int:
    """Return the threads per chapter: the first number in ``OMP_NUM_THREADS``, by default 1."""
    environment_value = os.environ.get("OMP_NUM_THREADS", "").strip() or "1"
    match = re.fullmatch(r"0*([1-9][0-9]{0,3})( *, *[0-9]+)*", environment_value)
    if not match:
        raise BookError(
            f"OMP_NUM_THREADS is {environment_value!r}. Set it to a positive integer, or unset it."
        )
    return int(match[1])


def set_thread_limit_env_variables() -> None:
    """Limit every numerical library in child processes to ``get_thread_count()`` threads."""
    os.environ.update(dict.fromkeys(THREAD_VARIABLES, str(get_thread_count())))


def get_cell_timeout(project: Project) -> float:
    timeout = project.get_sphinx_setting("aebook_cell_seconds", DEFAULT_CELL_TIMEOUT)
    if not (isinstance(timeout, int | float) and timeout > 0):
        raise BookError(f"_config.yml: aebook_cell_seconds must be above 0; got {timeout!r}.")
    return timeout


class CellTimeoutMonitor:
    """Times the cells of a process. CPU time and sleep count; waiting for a core does not."""

    def __init__(self, pid: int, timeout: float) -> None:
        self.process, self.timeout = psutil.Process(pid), timeout
        self.total_seconds = self.cell_seconds = 0.0
        self._last_sample = time.monotonic(), self._get_cpu_seconds()

    def _get_cpu_seconds(self) -> float:
        with suppress(psutil.Error):
            return sum(self.process.cpu_times()[:2])
        return 0.0

    def update_timers(self) -> None:
        """Add the time since the previous call. Call it about every ``POLL_INTERVAL`` seconds."""
        wall_and_cpu_times = time.monotonic(), self._get_cpu_seconds()
        wall_time, cpu_time = (
            wall_and_cpu_times[0] - self._last_sample[0],
            wall_and_cpu_times[1] - self._last_sample[1],
        )
        self._last_sample = wall_and_cpu_times
        is_sleeping = cpu_time <= wall_time / 50
        elapsed_seconds = wall_time if is_sleeping else min(cpu_time, wall_time)
        self.total_seconds += elapsed_seconds
        self.cell_seconds += elapsed_seconds

    def start_cell_timer(self) -> None:
        self.update_timers()
        self.cell_seconds = 0.0

    @property
    def has_timed_out(self) -> bool:
        return self.cell_seconds > self.timeout

    def make_timeout_or_crash_output(self) -> Output:
        """Return the error output of the current cell, after a timeout or a crash."""
        message = (
            "the process that ran this cell died. It crashed, was killed or ran out of memory."
        )
        if self.has_timed_out:
            message = (
                f"this cell was stopped after {self.timeout:g} seconds. Make it faster, or raise "
                "aebook_cell_seconds in _config.yml."
            )
        return make_error_output(PROCESS_STOPPED_ERROR, message)

    def kill_process_tree(self) -> None:
        with suppress(psutil.Error):
            for process in [self.process, *self.process.children(recursive=True)]:
                with suppress(psutil.Error):
                    process.kill()
