"""The registry of scenarios, and `simulate`, which runs one by name.

A scenario is one kind of simulated data, and a label is the true class of a track.
`Arguments.setting(name).most` is the largest valid value of an argument.
"""

from __future__ import annotations

from ..data.settings import Arguments, validate_argument
from ..errors import TrackMinerError
from .base import Simulation
from .behaviors import simulate_behaviors
from .fleet import simulate_fleet
from .stays import simulate_stays
from .walks import simulate_walks

MAX_SIMULATED_TRACKS = int(Arguments.setting("n_tracks").most)
"""The maximum number of tracks in any scenario."""
SCENARIOS = {
    "behaviours": (simulate_behaviors, 1500, MAX_SIMULATED_TRACKS),
    "walks": (simulate_walks, 1000, MAX_SIMULATED_TRACKS),
    "fleet": (simulate_fleet, 40, 10_000),
    "stays": (simulate_stays, 20, 2000),
}
"""For each scenario: its function, and its default and maximum number of tracks.

The maximum limits the result to about 10 million fixes.
"""


def simulate(scenario: str = "behaviours", count: int | None = None, seed: int = 0) -> Simulation:
    """Simulate tracks with a known ground truth.

    Parameters
    ----------
    scenario : {"behaviours", "walks", "fleet", "stays"}, default "behaviours"
        "behaviours" has ten classes of tracks and some outlier tracks. "walks" has random walks.
        "fleet" has vessels on daily routes, some in pairs or convoys. "stays" has phones, vans,
        ships and animals with known stays and data errors.
    count : int, optional
        The number of tracks. The default is 1,500 for "behaviours", 1,000 for "walks", 40 for
        "fleet" and 20 for "stays".
    seed : int, default 0
        The seed of the random generator. The same seed gives the same tracks.

    Returns
    -------
    Simulation
        With the `tracks`, and the true `label` of each.

    Examples
    --------
    >>> len(simulate("walks", 5).tracks)
    5
    """
    simulate_scenario, default_count, max_count = SCENARIOS[validate_argument(scenario=scenario)]
    count = validate_argument("n_tracks", count=count)
    seed = validate_argument(seed=seed)
    if count and count > max_count:
        raise TrackMinerError(
            "`count` is {count:,}, but can be at most {max_count:,} in the scenario '{scenario}'. "
            "Simulate fewer tracks.",
            count=count,
            max_count=max_count,
            scenario=scenario,
        )
    return simulate_scenario(count or default_count, seed)
