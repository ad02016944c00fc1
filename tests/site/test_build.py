"""An incremental build produces the same site as a cold build."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from aebook.site.export import wheel

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def enable_theme(tiny_book):
    tiny_book.edit("_config.yml", "site.extension]", "site.extension, aebook.site.theme]")


def list_executed_pages(output):
    return sorted(line.split()[1] for line in output.splitlines() if line.startswith("  ["))


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def rebuild_clean_and_read_files(tiny_book):
    shutil.rmtree(tiny_book.root / "_build")
    tiny_book.run_successfully()
    return tiny_book.read_files()


def test_build_executes_only_dependent_chapters(tiny_book):
    assert list_executed_pages(tiny_book.run_successfully()) == ["book/other", "book/tiny"]
    for filename, old_text, new_text, expected_pages, expected_text in [
        ("book/tiny.md", "A third is", "One part of three is", [], "One part of three is 1/3"),
        ("book/rate.txt", "0.12341", "0.77777", ["book/tiny"], "0.778"),
        ("src/model.py", "(1, 3)", "(10, 31)", ["book/tiny"], "10/31"),
    ]:
        tiny_book.edit(filename, old_text, new_text)
        assert list_executed_pages(tiny_book.run_successfully()) == expected_pages
        assert expected_text in tiny_book.read("_build/html/book/tiny.html")
    assert tiny_book.read_files() == rebuild_clean_and_read_files(tiny_book)


def test_build_marks_every_page_as_draft_and_rereads_only_edited_page(varied_book):
    for filename in {*wheel.ROOT_FILES} - {"_config.yml", "_toc.yml"}:
        shutil.copy(ROOT / filename, varied_book.root)
    varied_book.edit("_config.yml", "site.extension]", "site.extension, aebook.site.theme]")
    varied_book.append(":::{install}\n:::\n\n:::{citation}\n:::", "book/claims.md")
    varied_book.run_successfully("aebook record")
    varied_book.run_successfully()
    recorded_files = varied_book.read_files()
    assert any(filename.suffix == ".whl" for filename in recorded_files)
    assert not any(b"unrecorded draft" in content for content in recorded_files.values())

    doctree_path = varied_book.root / "_build/.aebook/sphinx/.doctrees/book/other.doctree"
    original_mtime = doctree_path.stat().st_mtime_ns
    varied_book.edit("book/blocks.md", "Signs matter.", "Signs matter greatly.")
    varied_book.run_successfully()
    draft_files = varied_book.read_files()
    assert doctree_path.stat().st_mtime_ns == original_mtime
    assert not any(filename.suffix == ".whl" for filename in draft_files)
    for filename in ["other.html", "other.ipynb", "other.ipynb.js", "back.html"]:
        assert "(unrecorded draft)" in varied_book.read(f"_build/html/book/{filename}")

    varied_book.edit("book/blocks.md", "Signs matter greatly.", "Signs matter.")
    varied_book.run_successfully()
    assert varied_book.read_files() == recorded_files
    varied_book.edit("book/blocks.md", "Signs matter.", "Signs matter greatly.")
    assert rebuild_clean_and_read_files(varied_book) == draft_files


def test_jupyter_book_detects_source_edit_and_matches_aebook(tiny_book):
    kernel_spec = {"argv": ["false"], "display_name": "Another Python", "language": "python"}
    tiny_book.write("jupyter/kernels/python3/kernel.json", json.dumps(kernel_spec))
    tiny_book.environment["JUPYTER_PATH"] = str(tiny_book.root / "jupyter")
    tiny_book.run_successfully("jupyter-book build .")
    tiny_book.edit("src/model.py", "(1, 3)", "(10, 31)")
    tiny_book.run_successfully("jupyter-book build .")
    jupyter_book_site_files = tiny_book.read_files()
    assert "10/31" in tiny_book.read("_build/html/book/tiny.html")
    tiny_book.run_successfully()
    for relative_path, content in tiny_book.read_files().items():
        assert (
            relative_path.suffix != ".html" or content == jupyter_book_site_files[relative_path]
        ), relative_path


LINKED_PAGE_TEMPLATE = """({name})=
# Page

![A blank.]({name}.svg)

:::{{prf:definition}}
:label: def-{name}
It is as in {{prf:ref}}`def-{next}`, {{ref}}`ex-{next}` and {{eq}}`eq-{next}`.
:::

:::{{exercise}}
:label: ex-{name}
Read {{ref}}`{next}`.
:::

$$
x \\exempt{{it only bears a number}}
$$ (eq-{name})
"""


@pytest.fixture
def linked_page_names(tiny_book):
    """Eight extra pages, each of which refers to the next."""
    linked_page_names = [f"p{n}" for n in range(8)]
    for name, next_name in zip(
        linked_page_names, [*linked_page_names[1:], linked_page_names[0]], strict=True
    ):
        tiny_book.write(f"book/{name}.md", LINKED_PAGE_TEMPLATE.format(name=name, next=next_name))
        tiny_book.write(f"book/{name}.svg", '<svg xmlns="http://www.w3.org/2000/svg"/>')
        tiny_book.append(f"- file: book/{name}", "_toc.yml")
    return linked_page_names


def test_build_fails_on_duplicate_label_across_pages(tiny_book, linked_page_names):
    lines = [tiny_book.append("(twice)=\nA paragraph.", f"book/p{index}.md") for index in (0, 1)]
    output = tiny_book.run_expecting_failure()
    for index, line in enumerate(lines):
        assert f"book/p{index}.md:{line}: the anchor 'twice' is used twice" in output


def test_build_fails_on_duplicate_term_across_pages(tiny_book, linked_page_names):
    for name in linked_page_names[:2]:
        tiny_book.append(":::{glossary}\ntwice\n  A word.\n:::", f"book/{name}.md")
    output = tiny_book.run_expecting_failure()
    [warning] = [line for line in output.splitlines() if "WARNING: duplicate" in line]
    assert all(part in warning for part in ("twice", "book/p0", "book/p1.md"))


def test_build_keeps_images_and_warnings_of_every_page(tiny_book, linked_page_names):
    tiny_book.run_successfully()
    assert sorted(path.stem for path in (tiny_book.site / "_images").iterdir()) == linked_page_names
    assert all(
        "A blank." in tiny_book.read(f"_build/html/book/{page_name}.html")
        for page_name in linked_page_names
    )
    for page_name in linked_page_names[:2]:
        for invalid_myst, expected_warning in [
            ("See {nothing}`here`.", 'Unknown interpreted text role "nothing"'),  # read phase
            ("See {ref}`nowhere`.", "undefined label: 'nowhere'"),  # write phase
        ]:
            shutil.rmtree(tiny_book.root / "_build/.aebook/sphinx")
            tiny_book.append(invalid_myst, f"book/{page_name}.md")
            assert expected_warning in tiny_book.run_expecting_failure()
            tiny_book.edit(f"book/{page_name}.md", invalid_myst, "")


def test_build_executes_chapter_after_listed_directory_changes(tiny_book):
    tiny_book.write("data/a.txt", "")
    tiny_book.edit(
        "book/other.md", "6 * 7", "len([*__import__('pathlib').Path('../data').glob('*')])"
    )
    tiny_book.run_successfully()
    tiny_book.write("data/b.txt", "")
    assert list_executed_pages(tiny_book.run_successfully()) == ["book/other"]
    assert "seven is 2" in tiny_book.read("_build/html/book/other.html")


def test_build_updates_listing_after_its_source_file_changes(tiny_book):
    tiny_book.write("src/shown.py", "def f():\n    return 'before'\n")
    tiny_book.append(":::{source} shown.f\n:::")
    tiny_book.run_successfully()
    tiny_book.edit("src/shown.py", "before", "afterwards")
    assert list_executed_pages(tiny_book.run_successfully()) == []
    assert "afterwards" in tiny_book.read("_build/html/book/tiny.html")


def test_build_executes_everything_after_library_upgrade(tiny_book):
    tiny_book.write("src/lib-1.dist-info/METADATA", "Name: lib\nVersion: 1\n")
    tiny_book.run_successfully()
    tiny_book.edit("src/lib-1.dist-info/METADATA", "Version: 1", "Version: 2")
    assert list_executed_pages(tiny_book.run_successfully()) == ["book/other", "book/tiny"]


def test_build_ignores_line_endings_bom_and_locale(tiny_book):
    tiny_book.append("Déjà vu: σ − 1.")
    tiny_book.run_successfully()
    original_files = tiny_book.read_files()
    for filename in ["book/tiny.md", "_config.yml", "_toc.yml"]:
        tiny_book.write(filename, "\ufeff" + tiny_book.read(filename).replace("\n", "\r\n"))
    tiny_book.environment |= {"LC_ALL": "C", "LANG": "C"}
    assert rebuild_clean_and_read_files(tiny_book) == original_files


def test_build_recovers_from_corrupt_cache(tiny_book):
    tiny_book.run_successfully()
    original_files = tiny_book.read_files()
    for path, content in tiny_book.read_files(tiny_book.root / "_build" / ".aebook").items():
        if path.suffix in (".pickle", ".html"):
            (tiny_book.root / "_build" / ".aebook" / path).write_bytes(content[: len(content) // 2])
    assert list_executed_pages(tiny_book.run_successfully()) == ["book/other", "book/tiny"]
    assert tiny_book.read_files() == original_files


def test_concurrent_builds_both_succeed(tiny_book):
    build_processes = [tiny_book.start_command("aebook build") for _ in range(2)]
    output = "".join(build_process.communicate()[0] for build_process in build_processes)
    assert [build_process.returncode for build_process in build_processes] == [0, 0], output
    assert list_executed_pages(output) == ["book/other", "book/tiny"]
    assert tiny_book.read_files() == rebuild_clean_and_read_files(tiny_book)


@pytest.mark.parametrize(
    "interruption_kind", ["ctrl-c", "terminate", "kill the build", "kill the worker"]
)
def test_interrupted_build_keeps_site_and_leaves_no_process(tiny_book, interruption_kind):
    tiny_book.run_successfully()
    original_files = tiny_book.read_files()
    blocking_code = (
        "import os, time; open('../pid', 'w').write(str(os.getpid())); time.sleep(600)\n"
    )
    tiny_book.write("src/model.py", blocking_code + tiny_book.read("src/model.py"))
    build_process, pid_path = (
        tiny_book.start_command("aebook build", start_new_session=True),
        tiny_book.root / "pid",
    )
    while not (pid_path.exists() and pid_path.read_text()):
        assert build_process.poll() is None
        time.sleep(0.05)
    descendant_processes = psutil.Process(build_process.pid).children(recursive=True)
    if interruption_kind == "ctrl-c":  # a terminal signals the whole process group
        for process in [psutil.Process(build_process.pid), *descendant_processes]:
            with suppress(psutil.NoSuchProcess):
                process.send_signal(getattr(signal, "CTRL_C_EVENT", signal.SIGINT))
    elif interruption_kind == "terminate":
        build_process.terminate()
    else:
        psutil.Process(
            build_process.pid
            if interruption_kind == "kill the build"
            else int(pid_path.read_text())
        ).kill()
    output = build_process.communicate()[0]
    assert build_process.returncode != 0
    assert "Traceback" not in output
    assert (
        interruption_kind != "kill the worker"
        or "book/tiny.md:5: the process that ran this cell died" in output
    )
    deadline = time.monotonic() + 60
    while any(map(is_alive, descendant_processes)):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    assert tiny_book.read_files() == original_files
    tiny_book.edit("src/model.py", blocking_code, "")
    tiny_book.run_successfully()


def test_build_preserves_unmanaged_files_in_output_directory(tiny_book):
    tiny_book.write("public/notes.txt", "mine")
    tiny_book.write("public/index.html", "mine")
    assert "index.html was not written by aebook" in tiny_book.run_expecting_failure(
        "aebook build --out public"
    )
    assert tiny_book.read("public/index.html") == "mine"
    (tiny_book.root / "public/index.html").unlink()
    tiny_book.run_successfully("aebook build --out public")
    tiny_book.edit("_toc.yml", "- file: book/other\n", "")
    tiny_book.run_successfully("aebook build --out public")
    assert not (tiny_book.root / "public/book/other.html").exists()
    assert tiny_book.read("public/notes.txt") == "mine"


def test_build_caches_chapter_that_uses_temporary_directory(tiny_book):
    cell_code = "import tempfile\nwith tempfile.TemporaryDirectory() as folder:\n"
    cell_code += "    Path(folder, 'a').write_text('a')\n    Path(folder, 'a').read_text()\n"
    tiny_book.edit("book/tiny.md", "rate = float", f"{cell_code}rate = float")
    tiny_book.run_successfully()
    assert list_executed_pages(tiny_book.run_successfully()) == []


def test_build_accepts_read_only_checkout(tiny_book, tmp_path):
    original_files = tiny_book.read_files(tiny_book.root)
    for path in [tiny_book.root, *tiny_book.root.rglob("*")]:
        path.chmod(path.stat().st_mode & ~0o222)
    command = [sys.executable, "-m", "aebook", "build", "--out", tmp_path / "site"]
    if os.geteuid() == 0:  # root ignores permissions unless it drops this capability
        command = ["setpriv", "--bounding-set=-dac_override", *command]
    environment = tiny_book.environment | {"XDG_CACHE_HOME": str(tmp_path / "cache")}
    result = subprocess.run(
        command, cwd=tiny_book.root, env=environment, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    assert "1/3" in (tmp_path / "site" / "book" / "tiny.html").read_text(encoding="utf-8")
    assert tiny_book.read_files(tiny_book.root) == original_files


def test_build_accepts_tmpdir_longer_than_a_socket_path(tiny_book, tmp_path):
    temporary_directory = tmp_path / ("x" * 110)
    temporary_directory.mkdir()
    tiny_book.run_successfully(env=tiny_book.environment | {"TMPDIR": str(temporary_directory)})
    assert (tiny_book.site / "book" / "tiny.html").is_file()
