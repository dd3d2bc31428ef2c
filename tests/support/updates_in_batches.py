"""A helper that feeds a record to an update function of the core in batches, and collects the rows."""

import numpy as np

from support.tracks import BASE_TIME


def list_records(table):
    """Return the rows of `table` as dictionaries, each with its "key" as in `Update.replaced`."""
    records = [
        dict(zip(table.columns, values, strict=True))
        for values in zip(*(column.tolist() for column in table.columns.values()), strict=True)
    ]
    names = next(
        names
        for names in (("start_time", "end_time"), ("arrival", "departure"), ("time", "time"))
        if names[0] in table.columns
    )
    return [
        {**record, "key": (str(record["object_id"]), *map(record.get, names))} for record in records
    ]


def run_in_batches(update, tracks, cut_times_s):
    """Return the sorted rows and the last update after `tracks` was fed in parts between the cuts."""
    records = []
    result = None
    part_index = np.searchsorted(cut_times_s, tracks.time - BASE_TIME, "right")
    for index in np.unique(part_index):
        result = update(result and result.state, tracks.filter_fixes(part_index == index))
        keys = set(
            zip(*(column.tolist() for column in result.replaced.columns.values()), strict=True)
        )
        records = [record for record in records if record["key"] not in keys] + list_records(
            result.added
        )
    return sorted(records, key=lambda record: record["key"]), result
