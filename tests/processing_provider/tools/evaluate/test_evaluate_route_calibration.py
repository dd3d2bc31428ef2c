"""The route evaluation warns if the error radius is miscalibrated.

The error radius is the distance from a predicted position that should contain the true position in 80%
of the test cases. The fraction that it does contain is its coverage.
"""

import html
import re

import numpy as np

from support.daily_updates import run_tool_on_days
from trackminer.algorithms.prediction.route.error_radius import ErrorRadiusModel


def test_log_and_report_header_warn_when_radius_has_zero_coverage(tmp_path, monkeypatch):
    def predict_negative_radius(self, initial_radius_m, features):
        return np.full_like(initial_radius_m, -1)

    monkeypatch.setattr(ErrorRadiusModel, "predict_radius", predict_negative_radius)
    report_path = tmp_path / "report.html"

    results = run_tool_on_days(
        "evaluateroute", range(3), ["a"], MAX_CASES=30, REPORT=str(report_path)
    )

    [warning] = (
        line for line in results["log"].splitlines() if re.search(r"radius .* 0\.0%", line)
    )
    page = report_path.read_text(encoding="utf-8")
    header = page.partition("<h1>")[2].partition("<main>")[0]
    assert warning in html.unescape(header)
