import os

import psutil

BLOCKING_MAIN = """\
import os, sys, time
print(os.getpid(), *sys.argv[1:], flush=True)
time.sleep(600)
"""


def test_main_runs_checkout_package_and_leaves_no_process_when_terminated(tiny_book):
    tiny_book.write("src/aebook/__init__.py", "")
    tiny_book.write("src/aebook/__main__.py", BLOCKING_MAIN)
    build_process = tiny_book.start_command("aebook build", env={**os.environ, "PYTHONPATH": ""})
    pid, *arguments = build_process.stdout.readline().split()
    restarted_process = psutil.Process(int(pid))
    build_process.terminate()
    assert build_process.communicate()[0] == ""
    assert arguments == ["build"]
    assert not restarted_process.is_running()
