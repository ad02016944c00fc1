"""Executes the chapters whose code, imports, data or libraries have changed."""

import json
import math
import re
from collections.abc import Callable, Generator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from aebook.evidence.record.schema import RecordError, load_record
from aebook.site.cache import Cache
from aebook.site.errors import ValidationProblem
from aebook.site.execution.limits import PROCESS_STOPPED_ERROR
from aebook.site.execution.outputs import Outputs, normalize_outputs
from aebook.site.execution.runners import Runner
from aebook.site.hashing import compute_hash, hash_path
from aebook.site.parsing.chapter import Chapter
from aebook.site.project import Project, list_non_hidden_files


@dataclass
class ChapterExecutionResult:
    """The outputs of each code cell of a chapter, up to the first cell that failed."""

    outputs: list[Outputs]
    seconds: float = 0
    output_hash: str = ""
    problems: list[ValidationProblem] = field(default_factory=list)


def iter_cached_or_executed_results(
    project: Project,
    chapters: list[Chapter],
    runner: Runner,
    cache_directory: Path,
    log: Callable[[str], None],
) -> Generator[tuple[Chapter, ChapterExecutionResult]]:
    """Yield each chapter with its result: cached ones first, then the others as they finish."""
    # A test for a file's existence is not tracked, so the key includes the data files' names.
    data_paths = [
        path
        for path in list_non_hidden_files(project.root / "book")
        if path.suffix != ".md" and path != project.record_path and "_static" not in path.parts
    ]
    output_cache = Cache(cache_directory, (data_paths, runner.__name__, project.root))
    hash_path_once = cache(hash_path)  # the chapters share most of their dependencies
    cached_results, stale_chapters = [], []
    for chapter in chapters:
        cache_entry = output_cache.load(*_get_cache_name_and_key(chapter))
        if not chapter.code_cells:
            cached_results.append((chapter, ChapterExecutionResult([])))
        elif cache_entry and _are_path_hashes_unchanged(
            cache_entry["dependencies"], hash_path_once
        ):
            cached_results.append((chapter, ChapterExecutionResult(*cache_entry["result"])))
        else:
            stale_chapters.append(chapter)
    executable_chapter_count = sum(bool(chapter.code_cells) for chapter in chapters)
    log(f"Executing {len(stale_chapters)} of {executable_chapter_count} chapters")
    if not stale_chapters:
        yield from cached_results
        return

    with closing(
        runner(_sort_slowest_chapters_first(project, stale_chapters), project)
    ) as chapter_runs:
        yield from cached_results  # the caller processes these while the runner starts
        for finished_count, (chapter, raw_outputs, seconds) in enumerate(chapter_runs, 1):
            outputs = normalize_outputs(raw_outputs)
            result = ChapterExecutionResult(outputs[1 : len(chapter.code_cells) + 1], seconds)
            result.problems = _list_cell_errors_and_warnings(chapter, outputs)
            status = "FAILED" if result.problems else f"{seconds:.1f} s"
            log(f"  [{finished_count}/{len(stale_chapters)}] {chapter.name}  {status}")
            if not result.problems:
                result.output_hash = compute_hash(json.dumps(result.outputs).encode())
                dependency_hashes = json.loads(outputs[-1][0]["text"])
                # If a file changed during execution, the cells may have read either version.
                if _are_path_hashes_unchanged(dependency_hashes, hash_path):
                    result_fields = result.outputs, result.seconds, result.output_hash
                    cache_entry = {"dependencies": dependency_hashes, "result": result_fields}
                    output_cache.store(*_get_cache_name_and_key(chapter), cache_entry)
            yield chapter, result


def _get_cache_name_and_key(chapter: Chapter) -> tuple[str, list[str]]:
    return f"{chapter.stem}.outputs", [cell.text for cell in chapter.code_cells]


def _are_path_hashes_unchanged(
    hash_by_path: dict[str, str | None], get_hash: Callable[[str], str | None]
) -> bool:
    return all(get_hash(path) == expected_hash for path, expected_hash in hash_by_path.items())


def _sort_slowest_chapters_first(project: Project, chapters: list[Chapter]) -> list[Chapter]:
    """Sort by recorded duration, so that the cores finish together. New chapters come first."""
    seconds_by_chapter: dict[str, float] = {}
    if len(chapters) > 1:
        with suppress(RecordError):
            seconds_by_chapter = load_record(project.record_path).get("seconds", {})
    # Ties go to the later chapter, which is usually the slower one.
    return sorted(chapters, key=lambda chapter: seconds_by_chapter.get(chapter.name, math.inf))[
        ::-1
    ]


def _list_cell_errors_and_warnings(
    chapter: Chapter, cell_outputs: list[Outputs]
) -> list[ValidationProblem]:
    """Return the cells' errors and warnings. Those of the two hook cells are reported at line 1."""
    problems = []
    cell_start_lines = [1, *(cell.line for cell in chapter.code_cells), 1]
    for cell_start_line, outputs in zip(cell_start_lines, cell_outputs, strict=False):
        for output in outputs:
            line_number = cell_start_line
            if output.get("ename") == PROCESS_STOPPED_ERROR:
                message = output["evalue"]
            elif output["output_type"] == "error":
                traceback = re.sub(r"\x1b\[[\d;]*m", "", "\n".join(output["traceback"]))
                if cell_frame_match := re.search(r"Cell In\[\d*\], line (\d+)", traceback):
                    line_number += int(cell_frame_match[1]) - 1
                summary = f"the cell failed with {output['ename']}: {output['evalue']}."
                traceback_frames = re.findall(r"^File .*", traceback, re.M)
                message = "\n    ".join(
                    [f"{summary} Fix the cell or what it calls.", *traceback_frames]
                )
            elif output.get("name") == "stderr":
                message = f"the cell warned: {output['text'].strip()}\n    Remove the cause."
            else:
                continue
            problems.append(chapter.make_problem(line_number, message))
    return problems
