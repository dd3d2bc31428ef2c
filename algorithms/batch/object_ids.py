"""Resolution of the id labels of all files to object ids.

A label is an object id as an input file spells it, such as "101" or "101.0".
"""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import takewhile
from pathlib import Path

_PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")
"""Matches an integer that fits in 64 bits, without leading zeros or a plus sign."""


def resolve_object_ids(labels_by_file: Iterable[set[str]]) -> dict[str, int | str]:
    """Return the object id of each label. The ids are integers if all labels are, and else text.

    Labels are compared as text, with one exception. Exporters write an integer column as `101.0` in
    a file where a value is missing. So `101.0` is `101`, unless one file contains both.

    >>> sorted(resolve_object_ids([{"101"}, {"101.0", "102.0"}]).items())
    [('101', 101), ('101.0', 101), ('102.0', 102)]
    >>> sorted(resolve_object_ids([{"007", "150.0", "150.1"}, {"7", "150.10"}]).values())
    ['007', '150.0', '150.1', '150.10', '7']
    """
    labels: set[str] = set()
    distinct_decimals: set[str] = set()
    for file_labels in labels_by_file:
        labels |= file_labels
        distinct_decimals |= {
            label for label in file_labels if label.endswith(".0") and label[:-2] in file_labels
        }
    integers = {
        label: integer
        for label in labels - distinct_decimals
        if (integer := parse_integer_label(label)) is not None
    }
    if len(integers) == len(labels):
        return dict(integers)
    aliases = {label: str(integer) for label, integer in integers.items() if str(integer) in labels}
    return {label: aliases.get(label, label) for label in labels}


def parse_integer_label(label: str) -> int | None:
    """Return 101 for `101` or `101.0`, and None for any other notation, such as `0101` or `+101`."""
    digits = label.removesuffix(".0")
    return int(digits) if _PLAIN_INTEGER.fullmatch(digits) else None


def list_relative_paths(paths: Sequence[Path]) -> list[str]:
    """Return `paths` relative to the deepest directory that has them all, as valid Unicode with `/`."""
    levels = zip(*(path.parent.parts for path in paths), strict=False)
    depth = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    return [os.fsencode("/".join(path.parts[depth:])).decode(errors="replace") for path in paths]


def derive_file_ids(paths: Sequence[Path]) -> list[str]:
    """Return a distinct object id for each of the distinct `paths`, for files without an id column.

    It is the file's name without its extension. Directories, and then extensions, are added only if
    names would otherwise repeat.

    >>> derive_file_ids([Path("2019/ada.csv"), Path("2020/ada.csv"), Path("2020/bo.csv.gz")])
    ['2019/ada', '2020/ada', 'bo']
    """
    relative_paths = list_relative_paths(paths)
    without_suffix = [re.sub(r"\.\w+(\.gz)?$", "", path) for path in relative_paths]
    names = [path.rpartition("/")[2] for path in without_suffix]
    for longer_names in (without_suffix, relative_paths):
        counts = Counter(names)
        names = [
            name if counts[name] == 1 else longer
            for name, longer in zip(names, longer_names, strict=True)
        ]
    return names
