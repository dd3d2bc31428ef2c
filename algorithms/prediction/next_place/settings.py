"""The settings of next-place prediction.

The history is the training data. LP-MT (Li et al. 2014) is a published method that adds a movement
tendency, from the heading and the proximity to each place, to Markov transition probabilities.
PPM-C is prediction by partial matching. A `StayRule` holds the radius and the minimum duration that
define a stay. A `PlaceGrouping` holds the method and the size with which stays are clustered into
places. A `FloatOrPerObject` setting is one number, or a separate number for each moving object.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ...data import settings
from ...data.per_object import FloatOrPerObject
from ...data.settings import Arguments, Settings
from ...data.tracks import Tracks
from ...places.detection import PlaceGrouping
from ...segmentation.stays import StayRule

_MAX_PPM_ORDER = 8
"""The upper bound of `PlaceChoices.order`."""


@dataclass(frozen=True)
class PlaceChoices(Settings):
    """The settings of next-place prediction.

    Parameters
    ----------
    stay_radius : float, optional
        The maximum distance that an object moves during a stay, in metres. By default it is derived
        for each object from the history.
    stay_duration : float or timedelta, optional
        The minimum duration of a stay, in seconds. By default it is derived for each object.
    max_silence : float or timedelta, optional
        The longest gap that a stay can contain, in seconds. By default it is derived as in
        `StayRule`.
    place_size : float, optional
        The maximum width of a place, in metres. By default it is derived from the stays.
    weight_distance : float, default 0.5
        For the method `lp-mt`: the weight of proximity to a place in the movement tendency.
    weight_direction : float, default 0.5
        For the method `lp-mt`: the weight of the heading toward a place in the movement tendency.
    order : int, default 3
        For the method `ppm-c`: the number of most recent places that form the context, 0 to 8.
    stay_method : {"auto", "first fix"}, default "auto"
        How stays are detected. "first fix" is the rule of the LP-MT paper; see `StayRule`.
    place_method : {"auto", "grid"}, default "auto"
        How stays are clustered into places: by density, or on a grid as in the LP-MT paper.
    max_gap : float or timedelta, optional
        The time without a fix, in seconds, after which a moving object gets no prediction, and
        across which no pace, arrival or departure is measured. By default the observation model
        decides for each object and gap.

    Examples
    --------
    >>> PlaceChoices(stay_radius=100).order
    3
    """

    stay_radius: FloatOrPerObject = settings.declare_distance()
    stay_duration: FloatOrPerObject = settings.declare_duration()
    max_silence: FloatOrPerObject = settings.declare_duration()
    place_size: float = settings.declare_distance()
    weight_distance: float = settings.declare_number(0.5)
    weight_direction: float = settings.declare_number(0.5)
    order: int = settings.declare_count(3, min_value=0, max_value=_MAX_PPM_ORDER)
    stay_method: str = settings.declare_choice(StayRule.setting("method").options)
    place_method: str = settings.declare_choice(Arguments.setting("grouping").options)
    max_gap: FloatOrPerObject = settings.declare_duration()

    def to_stored_parameters(self) -> dict[str, Any]:
        """Return the fields under the keys that model files use."""
        return {
            "stay_radius": self.stay_radius,
            "stay_duration": self.stay_duration,
            "max_silence": self.max_silence,
            "place_size": self.place_size,
            "weight_distance": self.weight_distance,
            "weight_direction": self.weight_direction,
            "order": self.order,
            "stay_method": self.stay_method,
            "place_method": self.place_method,
            "max_gap": self.max_gap,
        }

    def resolve_defaults(self, history: Tracks) -> tuple[StayRule, PlaceGrouping]:
        """Return the stay rule and the place grouping, with unset values derived from `history`."""
        stay_rule = StayRule(
            self.stay_radius, self.stay_duration, self.max_silence, self.stay_method
        ).resolve_defaults(history)
        return stay_rule, PlaceGrouping.from_settings(self.place_method, self.place_size, stay_rule)
