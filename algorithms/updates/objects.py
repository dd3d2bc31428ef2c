"""The stored settings and rows of the objects that one update concerns.

An object is *active* if it has new fixes. Its *key* is its row in the state's table "objects".
"""

from __future__ import annotations

from dataclasses import fields, replace

import numpy as np

from ..arrays.operations import find_in_sorted, norm
from ..arrays.types import FloatArray, IndexArray, LabelArray
from ..data.labels import find_label_indices, format_label
from ..data.per_object import DatasetDefaults, FloatOrPerObject, ObjectSetting, PerObjectValue
from ..data.tracks import Tracks
from ..sampling.defaults import get_object_defaults
from ..sampling.object_statistics import MotionStatistics, get_motion_statistics
from .state import Columns, UpdateState, concatenate_rows, select_rows

_MIN_EVIDENCE_GROWTH = 2
"""An object's settings are derived again from a batch that has this many times the evidence.

The evidence is the number of the object's fixes times the diagonal of their bounding box.
"""
_SPEED_LIMIT_COLUMNS = (ObjectSetting.MAX_SPEED.value, "top_speed_mps")
"""The settings that rise to the highest value of any batch."""


class ActiveObjects:
    """The objects of the new fixes `tracks`. Per-object arrays follow `tracks.unique_object_ids`.

    Creating it gives each new object a key, and updates the derived settings in a copy of `state`.
    """

    def __init__(self, state: UpdateState, tracks: Tracks) -> None:
        self._state = state
        self.tables = dict(state.tables)
        """The tables of the next state."""
        self.new_tracks = tracks
        objects = self.tables.get("objects", {})
        id_texts = np.array(
            list(map(format_label, tracks.unique_object_ids.tolist())), dtype=object
        )
        stored_ids = objects.get("object_id", id_texts[:0])
        self._keys = find_label_indices(stored_ids, id_texts)
        is_new = self._keys < 0
        self._keys[is_new] = len(stored_ids) + np.arange(is_new.sum())
        new_objects = {
            "object_id": id_texts[is_new],
            "first_time": self._reduce_by_object(np.fmin, tracks, tracks.start_time)[is_new],
            **dict.fromkeys(("last_time", "evidence"), np.full(is_new.sum(), -np.inf)),
        }
        objects = self.tables["objects"] = concatenate_rows(objects, new_objects)
        objects["last_time"][self._keys] = self._reduce_by_object(np.fmax, tracks, tracks.end_time)

        # A day on which an object is parked shows little, so the most informative batch is used.
        defaults = get_object_defaults(tracks)
        track_extent_m = norm(
            np.maximum.reduceat(tracks.points, tracks.first_fix_index)
            - np.minimum.reduceat(tracks.points, tracks.first_fix_index)
        )
        evidence = np.bincount(tracks.object_index, track_extent_m * tracks.n_fixes_per_track)
        evidence = evidence * defaults.has_enough_fixes
        self._is_rederived = evidence >= _MIN_EVIDENCE_GROWTH * objects["evidence"][self._keys]
        self._retain_values("evidence", evidence)
        motion = get_motion_statistics(tracks)
        self._defaults = {
            setting: self._retain_values(setting.value, defaults.get_values(setting))
            for setting in ObjectSetting
        }
        self._motion = {
            column.name: self._retain_values(column.name, getattr(motion, column.name))
            for column in fields(motion)
        }

    @staticmethod
    def _reduce_by_object(reduction: np.ufunc, tracks: Tracks, values: FloatArray) -> FloatArray:
        """Reduce `values`, of shape (n_tracks,), over each object's tracks."""
        result = np.full(len(tracks.unique_object_ids), np.nan)
        reduction.at(result, tracks.object_index, values)
        return result

    def _retain_values(self, name: str, new_values: FloatArray) -> FloatArray:
        """Return each object's stored setting `name`, after replacing it where `new_values` is better."""
        column = self._get_object_column(name)
        values = column[self._keys]
        if name in _SPEED_LIMIT_COLUMNS:
            values = np.fmax(values, new_values)
        else:
            values = np.where(self._is_rederived | np.isnan(values), new_values, values)
        column[self._keys] = values
        return values

    def retain_setting(self, name: str, value: FloatOrPerObject) -> FloatOrPerObject:
        """Return `value`, which was derived from `new_tracks`, with stored values for known objects."""
        if not isinstance(value, PerObjectValue):
            return value
        object_ids = self.new_tracks.unique_object_ids
        values = self._retain_values(name, value.lookup_values(object_ids))
        return PerObjectValue.from_values(value.setting_name, object_ids, values, float(value))

    def _attach_settings(self, tracks: Tracks) -> Tracks:
        """Return `tracks` with the stored settings, which are their own in the first update."""
        if "objects" not in self._state.tables:
            return tracks
        has_enough_fixes = self.tables["objects"]["evidence"][self._keys] > 0
        return replace(
            tracks,
            dataset_defaults=DatasetDefaults(self._defaults, has_enough_fixes),
            motion_statistics=MotionStatistics(**self._motion),
        )

    @property
    def last_time(self) -> FloatArray:
        """The time of each object's last fix."""
        return self.tables["objects"]["last_time"][self._keys]

    def find_object_index(self, object_ids: LabelArray) -> IndexArray:
        """Return the index of each of `object_ids` among the active objects."""
        return find_in_sorted(self.new_tracks.unique_object_ids, object_ids)

    def get_object_times(self, name: str) -> FloatArray:
        """Return each object's stored time `name`, or -inf if it has none."""
        return np.fmax(self._get_object_column(name)[self._keys], -np.inf)

    def store_object_times(self, name: str, times: FloatArray) -> None:
        """Store `times`, with one element for each object, under `name`."""
        self._get_object_column(name)[self._keys] = times

    def _get_object_column(self, name: str) -> FloatArray:
        """Return the column `name` of all objects, which is created with NaN if it is missing."""
        objects = self.tables["objects"]
        return objects.setdefault(name, np.full(len(objects["object_id"]), np.nan))

    def get_stored_rows(self, table_name: str) -> Columns:
        """Return the active objects' rows of a stored table, with "object_index" in place of "key"."""
        columns = dict(self._state.tables.get(table_name, {}))
        if not columns:
            return {}
        index_by_key = np.full(len(self.tables["objects"]["object_id"]), -1)
        index_by_key[self._keys] = np.arange(len(self._keys))
        columns["object_index"] = index_by_key[columns.pop("key")]
        order = np.argsort(columns["object_index"], kind="stable")
        return select_rows(columns, order[columns["object_index"][order] >= 0])

    def store_rows(self, table_name: str, columns: Columns) -> None:
        """Replace the active objects' rows of a table with `columns`, which has an "object_index"."""
        columns = dict(columns)
        columns["key"] = self._keys[columns.pop("object_index")]
        stored = self._state.tables.get(table_name, {})
        inactive = stored and select_rows(stored, ~np.isin(stored["key"], self._keys))
        self.tables[table_name] = concatenate_rows(inactive, columns)
