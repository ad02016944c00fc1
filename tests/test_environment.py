"""The files that define the environment agree on the Python version and the pins."""

import re
import tomllib
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]


def read_text(name):
    return (ROOT / name).read_text(encoding="utf-8")


PROJECT_METADATA = tomllib.loads(read_text("pyproject.toml"))["project"]
PYTHON_VERSION = read_text(".python-version").strip()


@pytest.mark.parametrize(
    ("name", "version_template"),
    [
        ("pyproject.toml", 'requires-python = ">={}"'),
        ("environment.yml", "python={}\n"),
        (".github/workflows/pages.yml", "python:{}-"),
        ("README.md", "Python {}"),
        ("book/install.md", "Python {{lit}}`{}`"),
    ],
)
def test_python_version_matches_version_file(name, version_template):
    assert version_template.format(PYTHON_VERSION) in read_text(name)


def test_conda_environment_uses_constraints_without_repeating_them():
    *conda_packages, pip_section = yaml.safe_load(read_text("environment.yml"))["dependencies"]
    assert conda_packages == [f"python={PYTHON_VERSION}", "pip"]
    assert pip_section == {"pip": ["--constraint constraints.txt", "--editable ."]}


def test_constraints_pin_every_dependency_within_its_range():
    pinned_version_by_package = dict(
        re.findall(r"^([\w.-]+)==(\S+)", read_text("constraints.txt"), re.M)
    )
    for requirements in [
        PROJECT_METADATA["dependencies"],
        *PROJECT_METADATA["optional-dependencies"].values(),
    ]:
        for requirement in map(Requirement, requirements):
            assert (
                pinned_version_by_package[canonicalize_name(requirement.name)]
                in requirement.specifier
            )


def test_constraints_have_no_url_or_local_version():
    assert not re.search(r"://|^-|\+", read_text("constraints.txt"), re.M)


def test_notebooks_are_pushed_only_after_deployment():
    workflow_jobs = yaml.safe_load(read_text(".github/workflows/pages.yml"))["jobs"]
    assert workflow_jobs["notebooks"]["needs"] == "publish"
