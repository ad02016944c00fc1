"""Runs the programs that typeset the PDF, and maps TeX's errors to lines of the chapters."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from aebook.site.errors import BookError, ValidationProblem, raise_if_any_problems

TEX_FILENAME = "aebook.tex"
#: Starts a LaTeX comment that gives the ``file:line`` of the following content.
LOCATION_PREFIX = "%@ "
MAX_OVERFULL_POINTS = 5

# Each program or file, and the Debian package that provides it.
REQUIRED_PROGRAMS = {
    "latexmk": "latexmk",
    "rsvg-convert": "librsvg2-bin",
    "xelatex": "texlive-xetex",
}
REQUIRED_FILES = {
    "DejaVuSansMono.ttf": "fonts-dejavu-core",
    "texgyrepagella-regular.otf": "fonts-texgyre",
    "texgyrepagella-math.otf": "fonts-texgyre-math",
    "pzdr.tfm": "texlive-fonts-recommended",
    "tcolorbox.sty": "texlive-xetex",
    "unicode-math.sty": "texlive-xetex",
}
DEBIAN_PACKAGES = REQUIRED_PROGRAMS | REQUIRED_FILES


def require_toolchain() -> None:
    """Raise ``BookError``, naming the packages to install, if a program or file is missing."""
    kpsewhich_output = (
        _run_command(["kpsewhich", *REQUIRED_FILES]).stdout if shutil.which("kpsewhich") else ""
    )
    missing_names = [program for program in REQUIRED_PROGRAMS if not shutil.which(program)]
    missing_names += [
        filename for filename in REQUIRED_FILES if f"/{filename}" not in kpsewhich_output
    ]
    if missing_names:
        debian_package_names = " ".join(sorted({DEBIAN_PACKAGES[name] for name in missing_names}))
        raise BookError(
            f"the PDF needs {', '.join(missing_names)}. On Debian or Ubuntu, run\n"
            f"    sudo apt-get install --no-install-recommends {debian_package_names}"
        )


def _run_command(
    command: list[str], working_directory: Path | None = None, stdin: str = ""
) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command,
        cwd=working_directory,
        input=stdin,
        # A fixed date makes the PDF reproducible, and unwrapped lines make the log parseable.
        env=os.environ | {"SOURCE_DATE_EPOCH": "0", "max_print_line": "10000"},
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )


def convert_svg_to_pdf_file(svg: str, pdf_path: Path) -> None:
    command = ["rsvg-convert", "--format=pdf", f"--output={pdf_path.name}"]
    result = _run_command(command, pdf_path.parent, svg)
    if result.returncode:
        raise BookError(f"rsvg-convert cannot convert {pdf_path.stem}: {result.stderr.strip()}")
    # Older librsvg enables image smoothing. A value of equal length preserves the PDF's offsets.
    pdf_path.write_bytes(pdf_path.read_bytes().replace(b"/Interpolate true", b"/Interpolate null"))


def compile_latex(tex_path: Path) -> Path:
    """Return the PDF of ``tex_path``. Raise ``BookError`` for any error or layout problem."""
    options = ["-norc", "-xelatex", "-interaction=nonstopmode", "-file-line-error"]
    result = _run_command(["latexmk", *options, tex_path.name], tex_path.parent)
    log_path = tex_path.with_suffix(".log")
    if log_path.is_file():
        raise_if_any_problems(
            map_log_problems_to_source_lines(
                tex_path, log_path.read_text("utf-8", errors="replace")
            )
        )
    if result.returncode:
        output_tail = "\n".join((result.stdout + result.stderr).splitlines()[-15:])
        raise BookError(f"latexmk failed in {tex_path.parent}:\n{output_tail}")
    return tex_path.with_suffix(".pdf")


def map_log_problems_to_source_lines(tex_path: Path, log: str) -> list[ValidationProblem]:
    """Return the first problem in ``log`` for each location. Later ones usually follow from it."""
    tex_lines = tex_path.read_text(encoding="utf-8").split("\n")
    problem_by_location: dict[tuple[str, int], ValidationProblem] = {}
    for line_number, message in _iter_tex_log_problems(log):
        location = str(tex_path), line_number
        for line in reversed(tex_lines[:line_number]):
            if match := re.search(rf"(?<!\\){LOCATION_PREFIX}(.+):(\d+)$", line):
                location = match[1], int(match[2])
                break
        problem_by_location.setdefault(location, ValidationProblem(*location, message))
    return list(problem_by_location.values())


def _iter_tex_log_problems(log: str) -> Iterator[tuple[int, str]]:
    """Yield ``(line, message)`` for each problem. ``line`` is in the LaTeX file, or 0."""
    for match in re.finditer(r"File `(.+?\.(?:sty|cls|def|tex))' not found", log):
        debian_package_names = " ".join(sorted(set(DEBIAN_PACKAGES.values())))
        yield 0, f"TeX lacks {match[1]}. On Debian or Ubuntu, install {debian_package_names}."
    error_matches = list(
        re.finditer(rf"^\./{TEX_FILENAME}:(\d+): (.*)(?:(?s:.*?)^l\.\d+ (.*))?", log, re.M)
    )
    for match in error_matches:
        if missing_glyph_match := re.match(
            r"Missing character: There is no (.*?) in font", match[2]
        ):
            yield (
                int(match[1]),
                f"the PDF's fonts have no {missing_glyph_match[1]}. Use another character.",
            )
        else:
            yield int(match[1]), f"TeX stopped at '{match[3]}': {match[2]} Correct it."
    for match in re.finditer(r"^Overfull \\hbox \(([\d.]+)pt.* at lines? (\d+)", log, re.M):
        if float(match[1]) > MAX_OVERFULL_POINTS:
            excess_width_text = f"{float(match[1]):.0f} pt"
            yield (
                int(match[2]),
                f"this is {excess_width_text} too wide for the PDF. Break or shorten it.",
            )
    for match in re.finditer(r"^Overfull \\vbox \(([\d.]+)pt(?s:.*?)\[(\d+)", log, re.M):
        if float(match[1]) > MAX_OVERFULL_POINTS:
            yield 0, f"the content on page {match[2]} of the PDF is too tall. Split it."
    for match in re.finditer(r"Float too large .* input line (\d+)", log):
        yield int(match[1]), "this figure and its caption are too tall for a page. Shorten them."
    if error_matches:
        return  # latexmk stopped after the first pass, in which every reference is undefined
    for match in re.finditer(r"[Rr]eference `(.*)' on page .* undefined on input line (\d+)", log):
        yield int(match[2]), f"the PDF leaves out {match[1]}, to which this refers. Link elsewhere."
