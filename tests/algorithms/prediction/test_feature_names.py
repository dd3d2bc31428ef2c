"""The names of the predictors' features are those that the manual lists."""

import re

from support.tracks import REPOSITORY_ROOT
from trackminer.algorithms.prediction.next_place import features
from trackminer.algorithms.prediction.route import alternatives, similarity_features


def read_documented_feature_names():
    manual = (REPOSITORY_ROOT / "docs" / "methods.md").read_text(encoding="utf-8")
    feature_tables = "".join(re.findall(r"^\| feature \|.*\n(?:\|.*\n)+", manual, re.MULTILINE))
    return re.findall(r"^\| `(\w+)` \|", feature_tables, re.MULTILINE)


def test_feature_registries_list_documented_names_in_order():
    registries = (
        similarity_features.SIMILARITY_FEATURES,
        alternatives.MOTION_FEATURES,
        features.PLACE_HISTORY_FEATURES,
        features.PLACE_MOTION_FEATURES,
        features.OTHER_PLACE_FEATURES,
    )

    names = [feature.name for registry in registries for feature in registry]

    assert names == read_documented_feature_names()
