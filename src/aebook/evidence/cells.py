"""The cell API: ``publish`` and ``claim`` emit their results as outputs of the running cell."""

import re
from dataclasses import asdict
from typing import Any

from aebook.evidence.checks import Check
from aebook.evidence.values import encode_value

PAYLOAD_MIME_TYPE = "application/vnd.aebook+json"
#: The name of a claim, a set of instances or an anchor.
NAME_PATTERN = re.compile(r"[a-z][a-z0-9]*(-[a-z0-9]+)*")


def emit_payload(
    payload: dict[str, Any], visible_mime_bundle: dict[str, str] | None = None
) -> None:
    """Attach ``payload`` to the running cell. Jupyter displays only ``visible_mime_bundle``."""
    from IPython.display import display  # slow to import, and only cells need it

    display({PAYLOAD_MIME_TYPE: payload, **(visible_mime_bundle or {})}, raw=True)


def publish(**values: Any) -> None:
    """Make each of ``values`` available, by its keyword, to the text of this chapter."""
    for name, value in values.items():
        try:
            emit_payload({"value": name, "data": encode_value(value)})
        except (TypeError, ValueError) as error:
            raise type(error)(f"cannot publish '{name}': {error}") from None


def claim(name: str, *checks: Check) -> None:
    """Register ``checks`` as the evidence for the sentence or theorem that is marked ``name``.

    A false claim does not raise, so that one build can list every claim that fails.
    """
    if not NAME_PATTERN.fullmatch(name):
        raise ValueError(f"claim name {name!r}: use lower-case words joined by hyphens")
    if not checks or not all(isinstance(check, Check) for check in checks):
        raise TypeError(f"claim '{name}' needs checks, such as equal(a, b) or less(a, b)")
    failure_text = "; ".join(check.observed for check in checks if not check.holds)
    visible_mime_bundle = (
        {"text/plain": f"The claim '{name}' is FALSE: {failure_text}"} if failure_text else None
    )
    emit_payload(
        {"claim": name, "checks": [asdict(check) for check in checks]}, visible_mime_bundle
    )
