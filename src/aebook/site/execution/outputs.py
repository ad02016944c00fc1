"""Cell outputs in nbformat's layout, normalised so that both runners give identical results."""

from collections.abc import Iterable
from itertools import groupby
from typing import Any

# Lazy, so that a worker imports aebook.evidence only after it installs the source finder.
lazy from aebook.evidence.cells import PAYLOAD_MIME_TYPE

Output = dict[str, Any]
Outputs = list[Output]


def make_error_output(name: str, message: str, traceback: Iterable[str] = ()) -> Output:
    return {"output_type": "error", "ename": name, "evalue": message, "traceback": list(traceback)}


def make_display_output(data: dict[str, Any], metadata: dict[str, Any]) -> Output:
    return {"output_type": "display_data", "data": data, "metadata": metadata}


def make_clear_output_marker(wait: bool) -> Output:
    """Return a placeholder for a ``clear_output`` call, which ``normalize_outputs`` applies."""
    return {"output_type": "clear_output", "wait": wait}


def get_evidence_payload(output: Output) -> dict[str, Any] | None:
    """Return the value, claim, figure or instance set that ``output`` carries, if any."""
    return output.get("data", {}).get(PAYLOAD_MIME_TYPE)


def normalize_outputs(cell_outputs: list[Outputs]) -> list[Outputs]:
    """Apply display updates and ``clear_output`` calls, and merge adjacent stream outputs."""
    latest_output_by_display_id = {}
    for output in [*outputs for outputs in cell_outputs]:
        if "display_id" in output:
            latest_output_by_display_id[output["display_id"]] = output
    normalized_outputs = []
    for outputs in cell_outputs:
        original_outputs = [output for output in outputs if not output.get("is_update")]
        updated_outputs = [
            latest_output_by_display_id.get(output.get("display_id"), output)
            for output in original_outputs
        ]
        normalized_outputs.append(_apply_clear_markers(_merge_streams(updated_outputs)))
    return normalized_outputs


def _merge_streams(outputs: Outputs) -> Outputs:
    """Merge adjacent writes to one stream, and reduce display outputs to data and metadata."""
    merged_outputs: Outputs = []
    nonempty_outputs = [output for output in outputs if "text" not in output or any(output["text"])]
    for stream_name, adjacent_outputs in groupby(
        nonempty_outputs, lambda output: output.get("name")
    ):
        if stream_name:
            text = "".join("".join(output["text"]) for output in adjacent_outputs)
            merged_outputs.append({"output_type": "stream", "name": stream_name, "text": text})
            continue
        for output in adjacent_outputs:
            if "data" in output:
                output = make_display_output(output["data"], output["metadata"])
            merged_outputs.append(output)
    return merged_outputs


def _apply_clear_markers(outputs: Outputs) -> Outputs:
    """Remove the outputs before each clear marker, except for payloads and warnings."""
    remaining_outputs: Outputs = []
    is_clear_pending = False
    for output in outputs:
        is_marker = output["output_type"] == "clear_output"
        should_clear = not output["wait"] if is_marker else is_clear_pending
        if should_clear:
            remaining_outputs = [
                earlier_output
                for earlier_output in remaining_outputs
                if get_evidence_payload(earlier_output) or earlier_output.get("name") == "stderr"
            ]
        is_clear_pending = is_marker and output["wait"]
        if not is_marker:
            remaining_outputs.append(output)
    return remaining_outputs
