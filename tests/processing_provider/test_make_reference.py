"""Tests of the check that docs/fields.toml has exactly one entry for each output field."""

import pytest

from trackminer.docs.make_reference import FieldDocumentationError, resolve_field_entries

FIELD_SOURCE = {
    "groups": {"span": {"start_time": ["date-time", "Start."], "duration_s": ["s", "Shared."]}},
    "outputs": {"detectstays": {"OUTPUT": {"include": ["span"], "duration_s": ["s", "Specific."]}}},
}


def test_resolve_field_entries_keeps_field_order_and_overrides_included_entries():
    entries = resolve_field_entries(
        FIELD_SOURCE, "detectstays", "OUTPUT", ["duration_s", "start_time"]
    )

    assert list(entries.items()) == [
        ("duration_s", ("s", "Specific.")),
        ("start_time", ("date-time", "Start.")),
    ]


@pytest.mark.parametrize(
    ("tool_id", "field_names", "expected_message"),
    [
        (
            "detectstays",
            ["start_time", "duration_s", "radius_m"],
            r"\[outputs\.detectstays\.OUTPUT\] in docs/fields\.toml has no entry for: radius_m\.",
        ),
        (
            "newtool",
            ["start_time"],
            r"\[outputs\.newtool\.OUTPUT\] in docs/fields\.toml has no entry for: start_time\.",
        ),
        (
            "detectstays",
            ["start_time"],
            r"has entries for fields that the output lacks: duration_s\.",
        ),
    ],
    ids=["undocumented_field", "undocumented_tool", "obsolete_entry"],
)
def test_resolve_field_entries_raises_when_entries_and_fields_differ(
    tool_id, field_names, expected_message
):
    with pytest.raises(FieldDocumentationError, match=expected_message):
        resolve_field_entries(FIELD_SOURCE, tool_id, "OUTPUT", field_names)
