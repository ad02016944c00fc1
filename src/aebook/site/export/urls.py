"""External URLs derived from ``_config.yml``. Each is empty if its setting is missing."""

import re
from urllib.parse import quote

from aebook.site.project import Project

#: Colab opens only files in a repository, so the Pages workflow pushes the notebooks here.
NOTEBOOK_BRANCH = "notebooks"


def _get_repository_url(project: Project) -> str:
    url = (project.config.get("repository") or {}).get("url") or ""
    return str(url).rstrip("/").removesuffix(".git")


def get_page_source_url(project: Project, docname: str) -> str:
    url = _get_repository_url(project)
    branch = str((project.config.get("repository") or {}).get("branch") or "main")
    return f"{url}/blob/{quote(branch)}/{quote(docname)}.md" if url else ""


def get_colab_url(project: Project, docname: str) -> str:
    match = re.fullmatch(r"https://github\.com/([^/]+/[^/]+)", _get_repository_url(project))
    if not match:
        return ""
    path = f"{match[1]}/blob/{NOTEBOOK_BRANCH}/{quote(docname)}.ipynb"
    return f"https://colab.research.google.com/github/{path}"


def get_wheel_url(project: Project, filename: str) -> str:
    base_url = str((project.config.get("html") or {}).get("baseurl") or "").rstrip("/")
    if base_url:
        return f"{base_url}/{filename}"
    if get_colab_url(project, filename):  # a notebook in Colab has no local files
        return f"{_get_repository_url(project)}/raw/{NOTEBOOK_BRANCH}/{filename}"
    return ""
