"""A model file can instantiate only classes of the core."""

import pytest

from trackminer.algorithms.modeling.serialization import deserialize_value


@pytest.mark.parametrize("name", ["Path", "compute_source_hash"])
def test_deserialize_value_rejects_name_that_is_not_a_core_class(name):
    with pytest.raises(ValueError, match=name):
        deserialize_value({"object": [".modeling.serialization", name, {}]}, {})
