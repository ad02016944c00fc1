import os

import pytest

from aebook.site.errors import BookError
from aebook.site.execution import limits


@pytest.mark.parametrize(
    ("cpu_fraction", "expected_seconds"), [(1, 10), (0.1, 1), (0, 10), (4, 10)]
)
def test_update_timers_counts_sleep_but_not_waiting_for_a_core(
    monkeypatch, cpu_fraction, expected_seconds
):
    fake_clock_seconds = 0
    monkeypatch.setattr(limits.time, "monotonic", lambda: fake_clock_seconds)
    monkeypatch.setattr(
        limits.CellTimeoutMonitor, "_get_cpu_seconds", lambda _: cpu_fraction * fake_clock_seconds
    )
    monitor = limits.CellTimeoutMonitor(os.getpid(), timeout=300)
    fake_clock_seconds = 10
    monitor.update_timers()
    assert monitor.cell_seconds == pytest.approx(expected_seconds)


@pytest.mark.parametrize(
    ("environment_value", "expected_thread_count"), [("", 1), ("2,1", 2), (" 3 ", 3)]
)
def test_limit_threads_sets_every_library_variable(
    monkeypatch, environment_value, expected_thread_count
):
    monkeypatch.setattr(
        os, "environ", {"OMP_NUM_THREADS": environment_value, "MKL_NUM_THREADS": "64"}
    )
    limits.set_thread_limit_env_variables()
    for variable_prefix in ("OMP_NUM", "MKL_NUM", "OPENBLAS_NUM", "VECLIB_MAXIMUM"):
        assert os.environ[f"{variable_prefix}_THREADS"] == str(expected_thread_count)


@pytest.mark.parametrize("environment_value", ["0", "many", "-1", "1.5"])
def test_get_thread_count_rejects_invalid_value(monkeypatch, environment_value):
    monkeypatch.setenv("OMP_NUM_THREADS", environment_value)
    with pytest.raises(BookError, match=f"OMP_NUM_THREADS is '{environment_value}'"):
        limits.get_thread_count()
