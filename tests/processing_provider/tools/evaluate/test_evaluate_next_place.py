"""Tests of the tool "Evaluate next place".

"top1" is the fraction of test cases in which the true place is ranked first.
"""

from support.layers import make_point_layer, read_records, run_tool
from support.tool_inputs import ROUND_TRIP_ROWS, STAY_PARAMETERS


def test_every_learned_method_predicts_all_cases_of_daily_round_trip():
    result = run_tool("evaluatenextplace", make_point_layer(ROUND_TRIP_ROWS), **STAY_PARAMETERS)

    assert [
        (record["method"], record["n_cases"], record["top1"], record["n_predicted"])
        for record in read_records(result["SUMMARY"])[:4]
    ] == [(method, 11, 1, 11) for method in ("auto", "lp-mt", "ppm-c", "markov")]
