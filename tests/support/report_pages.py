"""Helpers that read the HTML reports of TrackMiner's Processing tools."""

import re
from pathlib import Path

from support.layers import run_tool


def read_report_body(path):
    """Return the HTML of the report `path` after its head, which holds the plotly library."""
    body = Path(path).read_text(encoding="utf-8").partition("</head>")[2]
    assert body, f"{path} has no body."
    return body


def run_tool_for_report(tool_id, layer, output_directory, **parameters):
    """Run a tool on `layer` with a report in `output_directory`, and return the report's body."""
    report_path = output_directory / "report.html"
    run_tool(tool_id, layer, REPORT=str(report_path), **parameters)
    return read_report_body(report_path)


def find_labeled_value(body, label):
    """Return the text that follows the last element with the text `label` in the HTML `body`."""
    values = re.findall(rf">\s*{re.escape(label)}\s*(?:<[^>]+>\s*)+([^<]+)", body)
    assert values, f"The report has no label {label!r}."
    return values[-1].strip()
