"""Parsing of time slots from arbitrary typed text."""

from hypothesis import given, settings

from support.typed_text import TYPED_TEXT_STRATEGY
from trackminer.algorithms.errors import TrackMinerError
from trackminer.algorithms.prediction.routine.slots import Slots


@settings(max_examples=400)
@given(TYPED_TEXT_STRATEGY)
def test_parse_returns_slots_that_round_trip_or_names_parameter_for_typed_text(text):
    try:
        slots = Slots.parse(text)
    except TrackMinerError as error:
        assert "`slots`" in str(error)
    else:
        assert Slots.parse(str(slots)) == slots
        assert len(set(slots.labels)) == len(slots)
