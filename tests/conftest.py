import os
import shlex
import subprocess
import sysconfig
from pathlib import Path

import pytest
from hypothesis import settings

# The models are small, and the tests run in parallel.
os.environ.setdefault("OMP_NUM_THREADS", "1")
# Without this, scikit-learn skips one of its estimator checks.
os.environ["SCIPY_ARRAY_API"] = "1"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


CONFIG_SOURCE = """\
title: Tiny
sphinx:
  extra_extensions: [aebook.site.extension]
  config:
    aebook_packages: [numpy]
"""
TINY_PAGE_SOURCE = """\
(tiny)=
# Tiny

```{code-cell} ipython3
from fractions import Fraction
from pathlib import Path

from aebook.evidence import claim, equal, less, publish
from model import third

rate = float(Path("rate.txt").read_text())
publish(third=third(), rate=rate)
claim("below-half", less(third(), Fraction(1, 2)))
```

(tiny-result)=
## The result

A third is {val}`third`, and $r = \\val{rate:.3f}$.

It is less than a half.{claim}`below-half`
"""
OTHER_PAGE_SOURCE = """\
(other)=
# Other

```{code-cell} ipython3
print("six times seven is", 6 * 7)
```

See {ref}`tiny-result`.
"""


class TinyBook:
    """A three-page book on disk, which tests edit and build through the command line."""

    def __init__(self, root):
        self.root = root
        self.site = root / "_build" / "html"
        self.environment = {**os.environ, "PYTHONPATH": str(root / "src")}
        self.write("_config.yml", CONFIG_SOURCE)
        toc_source = (
            "format: jb-book\nroot: book/tiny\nchapters:\n- file: book/other\n- file: book/claims\n"
        )
        self.write("_toc.yml", toc_source)
        self.write("book/tiny.md", TINY_PAGE_SOURCE)
        self.write("book/other.md", OTHER_PAGE_SOURCE)
        self.write("book/claims.md", "(claims)=\n# Claims\n\n:::{claims}\n:::\n")
        self.write("book/rate.txt", "0.12341")
        self.write(
            "src/model.py", "from fractions import Fraction\nthird = lambda: Fraction(1, 3)\n"
        )

    def write(self, name, text):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_bytes(text.encode())

    def read(self, name):
        return (self.root / name).read_text(encoding="utf-8")

    def edit(self, name, old, new):
        assert old in self.read(name)
        self.write(name, self.read(name).replace(old, new))

    def append(self, text, name="book/tiny.md"):
        """Append a paragraph to the file ``name``, and return its first line number."""
        content = self.read(name)
        self.write(name, f"{content}\n{text}\n")
        return content.count("\n") + 2

    def start_command(self, command, **options):
        program, *arguments = shlex.split(command)
        return subprocess.Popen(
            [Path(sysconfig.get_path("scripts"), program), *arguments],
            **{"cwd": self.root, "env": self.environment} | options,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )

    def run_successfully(self, command="aebook build", **options):
        process = self.start_command(command, **options)
        output = process.communicate()[0]
        assert process.returncode == 0, output
        return output

    def run_expecting_failure(self, command="aebook build"):
        process = self.start_command(command)
        output = process.communicate()[0]
        assert process.returncode != 0, output
        return output

    def read_files(self, directory=None):
        directory = directory or self.site
        paths = [path for path in directory.rglob("*") if path.is_file()]
        return {path.relative_to(directory): path.read_bytes() for path in paths}


@pytest.fixture
def tiny_book(tmp_path):
    return TinyBook(tmp_path / "mon livre été")


def pytest_collection_modifyitems(items):
    for item in items:
        if {"tiny_book", "site", "chromium"} & {*getattr(item, "fixturenames", ())}:
            item.add_marker("built")
