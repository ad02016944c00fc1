"""The command-line syntax of ``aebook``."""

from argparse import ArgumentParser
from pathlib import Path


def create_parser() -> ArgumentParser:
    """Return the argument parser, with one subparser for each command."""
    parser = ArgumentParser(
        prog="aebook", description="Build and verify Autoencoders and Nonlinear Representations."
    )
    subparsers = parser.add_subparsers(dest="command", required=True)

    build_parser = subparsers.add_parser("build", help="build the site")
    pdf_parser = subparsers.add_parser(
        "pdf", help="build the site with the whole book as a PDF; needs TeX"
    )
    for command_parser in (build_parser, pdf_parser):
        command_parser.add_argument("--out", type=Path, metavar="DIR", help="default: _build/html")

    verify_parser = subparsers.add_parser(
        "verify", help="run without the cache; compare with the record"
    )
    verify_parser.add_argument("chapter", nargs="?", help="verify only this chapter, such as 'pca'")
    reference_options = verify_parser.add_mutually_exclusive_group()
    reference_options.add_argument(
        "--against", type=Path, metavar="FILE", help="default: book/results.json"
    )
    reference_options.add_argument(
        "--site", type=Path, metavar="DIR", help="also check a downloaded site"
    )

    subparsers.add_parser("record", help="write the current results to book/results.json")
    subparsers.add_parser("preview", help="build a single chapter").add_argument("chapter")

    problems_parser = subparsers.add_parser(
        "problems", help="write a worksheet per student, and a key"
    )
    problems_parser.add_argument("--students", type=int, required=True, metavar="N")
    problems_parser.add_argument(
        "--seed", type=int, required=True, metavar="S", help="keep it secret"
    )
    problems_parser.add_argument("--chapters", type=int, nargs="+", default=(), help="default: all")
    labs_parser = subparsers.add_parser("labs", help="write the solved labs, for nbgrader")
    for command_parser in (problems_parser, labs_parser):
        command_parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    return parser
