"""Dispatch of parsed arguments to the functions that implement each command."""

from argparse import Namespace

from aebook.site.errors import BookError
from aebook.site.output import validate_output_directory
from aebook.site.project import Project
lazy from aebook.course import worksheets
lazy from aebook.site import build, verification
lazy from aebook.site.export import labs, pdf


def run_command(arguments: Namespace, project: Project) -> None:
    """Run ``arguments.command`` on ``project``. Raise ``BookError`` if it fails."""
    match arguments.command:
        case "build" | "pdf":
            _run_build_or_pdf_command(arguments, project)
        case "verify":
            only_page = project.resolve_page_name(arguments.chapter) if arguments.chapter else None
            verification.verify_book(project, only_page, arguments.against, arguments.site)
        case "record":
            verification.execute_book_and_write_record(project)
        case "preview":
            page_name = project.resolve_page_name(arguments.chapter)
            print(f"Built {build.build_single_page_preview(project, page_name)}")
        case "problems":
            try:
                worksheets.write_worksheets_and_answer_key(
                    arguments.out, arguments.students, arguments.seed, arguments.chapters
                )
            except worksheets.WorksheetError as error:
                raise BookError(error) from None
            print(f"Wrote {arguments.out / 'sheets.html'} and {arguments.out / 'key.html'}")
        case "labs":
            for path in labs.write_instructor_notebooks(project, project.edition, arguments.out):
                print(f"Wrote {path}")


def _run_build_or_pdf_command(arguments: Namespace, project: Project) -> None:
    output_directory = (arguments.out or project.build_directory / "html").resolve()
    validate_output_directory(project, output_directory)
    build_function = pdf.build_site_with_pdf if arguments.command == "pdf" else build.build_site
    if not build_function(project, output_directory).saved_record_if_matching:
        print(
            "This book differs from book/results.json, so the pages say 'unrecorded draft'. "
            "`aebook verify` lists the differences."
        )
    print(f"Built {output_directory / 'index.html'}")
    if arguments.command == "pdf":
        print(f"Built {output_directory / pdf.PDF_FILENAME}")
