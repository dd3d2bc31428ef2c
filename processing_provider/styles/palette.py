"""The colors of all maps and charts."""

BLUE = "#2166ac"
ORANGE = "#e8710a"
RED = "#d7191c"
GREEN = "#1b9e77"
GRAY = "#9aa5b1"
DARK_GRAY = "#1f2933"
BLUE_RAMP = ("#a6cee3", "#6baed6", "#3182bd", "#08519c", "#08235b")
PURPLE_RAMP = ("#c5b8e0", "#a58fd0", "#8461b8", "#62359c", "#3f0f70")
YELLOW_RED_RAMP = ("#fee8a8", "#fdbb63", "#f6803c", "#d7401f", "#8c0d25")
CATEGORICAL_COLORS = (
    "#2166ac", "#e8710a", "#1b9e77", "#9c4fb8", "#c9a400", "#17becf",
    "#e7548f", "#7a5230", "#66a61e", "#3d3d8f", "#7fb2e5", "#f4a86a",
    "#0b5d46", "#c9a0dc", "#7d6b00", "#0e7a85", "#9e1b55", "#b99470", "#a9d46f", "#54606c",
)  # fmt: skip


def get_cluster_color(cluster_id: int) -> str:
    """Return the color of the cluster `cluster_id`, which counts from 1."""
    return CATEGORICAL_COLORS[(cluster_id - 1) % len(CATEGORICAL_COLORS)]
