"""Four places at the corners of a 6 km square, for tests of next-place prediction."""

from trackminer.algorithms.prediction.next_place.settings import PlaceChoices

PLACE_A = (0, 0)
PLACE_B = (6000, 0)
PLACE_C = (6000, 6000)
PLACE_D = (0, 6000)
SQUARE_PLACE_CHOICES = PlaceChoices(stay_radius=100, stay_duration=600, place_size=600)
"""Settings with which the stays of `make_daily_route_rows` at these corners form four places."""
