"""The base class of all models, which implements `fit`, `update` and `save`.

A model's history is all training data that it has received. It is a `TrackHistory` of fixes, or a
`VisitHistory` of visits to places. The fitted state is what the model has computed from the
history. An update extends that state incrementally, and a refit computes it again from the whole
history. The fix limit is the maximum number of fixes in a history, above which the earliest are
dropped. An `IdRegistry` stores the position of each numbered item, so that the item keeps its
number when the model is fitted again. A `PerObjectValue` is a setting with a separate value for
each moving object.

A history has two parts: `fitted_data`, which is the input of the latest full fit, and the data
appended since. `merge_for_refit` moves the second part into the first.

A correction is a new fix that replaces a different fix of the same object and time.
"""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, overload

from ..arrays.types import AnyArray
from ..data.archive import write_archive
from ..data.fix_store import MergeCounts
from ..data.id_types import sort_by_object
from ..data.per_object import PerObjectValue
from ..data.retention import DroppedFixes, DroppedFixesWarning, format_time
from ..data.tracks import Tracks
from ..data.visits import Visits
from ..display.summary import HtmlSummarized, Summary, format_value
from ..errors import TrackMinerError, warn_at_caller
from ..geometry.geodesy import Space
from ..progress import ProgressCallback, discard_progress
from .history import TrackHistory
from .id_registry import IdRegistry
from .serialization import Serializer, compute_source_hash, deserialize_value
from .visit_history import VisitHistory

MODEL_FORMAT = "model/1"
"""The format name and version of model files."""
_REFIT_GROWTH_FRACTION = 0.5
"""A model is refitted when its history has grown by more than this fraction since the last fit.

With geometric growth, the amortized cost of each fix is that of a few fits.
"""


@dataclass(frozen=True)
class PersistentState:
    """The state that users rely on, and that a refit during `update` therefore preserves."""

    settings: dict[str, Any]
    """The derived settings that define the meaning of a prediction, such as the forecast horizon."""
    id_registry: IdRegistry
    """The ids that have been assigned to places or clusters."""


class BaseModel[FittedState, History: (TrackHistory, VisitHistory)](HtmlSummarized):
    """A model that stores its training data (the history) and the state that was fitted to them.

    A model file holds both. Another release ignores the fitted state, and refits from the history.
    Subclasses implement `predict`, `_fit_state` and `_update_state`.

    Parameters
    ----------
    **parameters
        The arguments of the subclass's constructor.
    """

    STORED_NAME: ClassVar[str]
    """Identifies the class in model files, so it must never change."""
    _history_class: type[History]
    """The class that stores the training data."""

    def __init__(self, **parameters: Any) -> None:
        self.parameters = parameters
        """By constructor keyword. Model files store these keys, so subclasses pass literals."""
        self.merge_counts = MergeCounts()
        """How many fixes of the latest `fit` or `update` were new, corrections or duplicates."""
        self.dropped: DroppedFixes | None = None
        """The fixes that the latest `fit` or `update` dropped to stay within the limit, if any."""
        self.notes: dict[str, Any] = {}
        """JSON-serializable user metadata, which is saved with the model."""
        self._history: History | None = None
        self._fitted_state: FittedState | None = None
        """None before the first fit, and while fitting is deferred until `fitted_state` is read."""
        self._persistent_state = PersistentState(settings={}, id_registry=IdRegistry())
        self._file_start_times: dict[Path, float] = {}
        """For each file that the model was loaded from or saved to: the time of its first fix."""

    def __repr__(self) -> str:
        arguments = (
            f"{name}={value!r}" for name, value in self.parameters.items() if value is not None
        )
        return f"{type(self).__name__}({', '.join(arguments)})"

    @classmethod
    def get_dataset_class(cls) -> type[Tracks | Visits]:
        """Return the type of the training data."""
        return Visits if cls._history_class is VisitHistory else Tracks

    def get_training_space(self) -> Space | None:
        """Return the space of the training data, `EARTH` or `PLANE`, or None before `fit`."""
        return None if self._history is None else self._history.fitted_data.space

    def build_summary(self) -> Summary:
        """Return the size of the training data, and the parameters. It runs no deferred fit."""
        title = f"{type(self).__name__}: not fitted"
        properties = {name: format_value(value) for name, value in self.parameters.items()}
        if self._history is not None:
            unit = "visits" if self.get_dataset_class() is Visits else "fixes"
            title = f"{type(self).__name__}: fitted to {sum(self._history.row_counts):,} {unit}"
            for name, value in self._persistent_state.settings.items():
                if value is not None and self.parameters.get(name) is None:
                    properties[name] = f"{format_value(value)} (derived)"
        return Summary(title, properties)

    @property
    def history(self) -> History:
        """All training data. Reading it before `fit` raises a `TrackMinerError`."""
        if self._history is None:
            raise TrackMinerError("This model has no training data yet. Call fit first.")
        return self._history

    @property
    def fitted_state(self) -> FittedState:
        """The state that was fitted to the history. If fitting was deferred, this runs it."""
        if self._fitted_state is None:
            return self._fit_history(
                self.history.merge_for_refit(), self._persistent_state, discard_progress
            )
        return self._fitted_state

    @overload
    def fit[Model: BaseModel[Any, TrackHistory]](
        self: Model, tracks: Tracks, progress: ProgressCallback = ...
    ) -> Model: ...

    @overload
    def fit[Model: BaseModel[Any, VisitHistory]](
        self: Model, tracks: Visits, progress: ProgressCallback = ...
    ) -> Model: ...

    def fit(self, tracks: Any, progress: ProgressCallback = discard_progress) -> Any:
        """Fit the model to `tracks`, and discard any earlier training data.

        Parameters
        ----------
        tracks : Tracks or Visits
            The training data: `Visits` for a `NextVisitModel`, and otherwise `Tracks`.
        progress : callable, optional
            Receives the completed fraction, from 0 to 1. It may raise an exception to cancel.

        Returns
        -------
        self
        """
        tracks = self._prepare_dataset(tracks)
        history, dropped = apply_fix_limit(self._history_class.from_dataset(tracks))
        self._fit_history(history, PersistentState(settings={}, id_registry=IdRegistry()), progress)
        self.merge_counts = MergeCounts(n_new=len(tracks.row))
        self.dropped = dropped
        self._file_start_times = {}
        return self

    @overload
    def update[Model: BaseModel[Any, TrackHistory]](
        self: Model, tracks: Tracks, progress: ProgressCallback = ...
    ) -> Model: ...

    @overload
    def update[Model: BaseModel[Any, VisitHistory]](
        self: Model, tracks: Visits, progress: ProgressCallback = ...
    ) -> Model: ...

    def update(self, tracks: Any, progress: ProgressCallback = discard_progress) -> Any:
        """Add `tracks` to the training data. If this fails or is canceled, the model is unchanged.

        Fixes that the model already has are skipped. A new fix that precedes its object's latest
        fix causes a refit on the whole history, which takes as long as `fit`.

        Parameters
        ----------
        tracks : Tracks or Visits
            More training data, of the type that `fit` takes.
        progress : callable, optional
            Receives the completed fraction, from 0 to 1. It may raise an exception to cancel.

        Returns
        -------
        self
        """
        if self._history is None or not any(self._history.row_counts):
            return self.fit(tracks, progress)
        self._merge_dataset(tracks, progress)
        return self

    def _merge_dataset(
        self, tracks: Any, progress: ProgressCallback, is_growth_ignored: bool = False
    ) -> None:
        """Implement `update` on a model with a history. With `is_growth_ignored`, size causes no refit."""
        history_update = self.history.merge_rows(self._prepare_dataset(tracks))
        history = history_update.history
        merge_counts = history_update.merge_counts
        dropped = None
        is_refit_due = has_outgrown_fit(history) and not is_growth_ignored
        if history_update.needs_refit or is_refit_due or self._fitted_state is None:
            history, dropped = apply_fix_limit(history.merge_for_refit())
            self._fit_history(history, self._persistent_state, progress)
        elif merge_counts.n_new or merge_counts.n_corrected:
            self._fitted_state, self._persistent_state = self._update_state(
                self._fitted_state, history_update, progress
            )
            self._history = history
        self.merge_counts = merge_counts
        self.dropped = dropped

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model, including all its training data, to a file that `load` reads.

        Parameters
        ----------
        path : str or Path
            The destination. An existing file is replaced atomically.

        Raises
        ------
        TrackMinerError
            If `path` holds fixes that the model has dropped since it read or wrote that file.
        """
        self.require_safe_overwrite(path)
        serializer = Serializer()
        fitted_state = self.fitted_state  # first, because a deferred fit changes the other state
        # The keys are stored: "landmarks" is the id registry, "build" identifies the source code,
        # and "learned" is the fitted state.
        metadata = {
            "model": self.STORED_NAME,
            "parameters": self.parameters,
            "settings": self._persistent_state.settings,
            "per_object_parameters": _serialize_per_object_values(self.parameters, serializer),
            "per_object_settings": _serialize_per_object_values(
                self._persistent_state.settings, serializer
            ),
            "landmarks": serializer.serialize_value(self._persistent_state.id_registry.positions),
            "notes": self.notes,
            **self._serialize_training_data(serializer),
            "build": compute_source_hash(),
            "learned": serializer.serialize_value(fitted_state),
        }
        write_archive(Path(path), MODEL_FORMAT, metadata, serializer.arrays)
        self.register_file(path)

    def register_file(self, path: str | os.PathLike[str]) -> None:
        """Record that the file `path` holds the present history, starting at its first fix.

        `require_safe_overwrite` can then detect that the file has fixes which the model has dropped.
        """
        start_times = {Path(path).resolve(): self.history.start_time}
        self._file_start_times = self._file_start_times | start_times

    def require_safe_overwrite(self, path: str | os.PathLike[str]) -> None:
        """Raise an error if `path` is a registered file with fixes that have since been dropped."""
        for file, start_time in self._file_start_times.items():
            has_dropped_fixes = start_time < self.history.start_time
            if has_dropped_fixes and file.exists() and Path(path).exists() and file.samefile(path):
                raise TrackMinerError(
                    "The model exceeded its fix limit and dropped its fixes before {time}. "
                    "Overwriting {path} would delete the stored copy of them. Save the model to "
                    "another file, use that file from now on, and keep this one as an archive.",
                    time=format_time(self.history.start_time),
                    path=path,
                )

    def restore_state(self, metadata: dict[str, Any], arrays: dict[str, AnyArray]) -> None:
        """Restore the state from the `metadata` and `arrays` that `save` wrote.

        If other source code wrote them, fitting is deferred until `fitted_state` is read.
        """
        self._history = self._history_class.deserialize(metadata, arrays)
        self.notes = metadata["notes"]
        settings = deserialize_settings(metadata, "settings", arrays)
        id_registry = IdRegistry(deserialize_value(metadata["landmarks"], arrays))
        self._persistent_state = PersistentState(settings, id_registry)
        is_same_source = metadata["build"] == compute_source_hash()
        self._fitted_state = (
            deserialize_value(metadata["learned"], arrays) if is_same_source else None
        )

    def find_conflicting_parameters(self, requested_model: BaseModel[Any, Any]) -> list[str]:
        """Return the names of the parameters in which `requested_model` conflicts with this model.

        A value conflicts unless it is the default, or this model's given or derived value.
        """
        defaults = type(requested_model)().parameters
        return [
            name
            for name, value in requested_model.parameters.items()
            if value
            not in (
                defaults[name],
                self.parameters.get(name),
                self._persistent_state.settings.get(name),
            )
        ]

    def require_as_of_not_before_history(self, as_of: float | None) -> None:
        """Raise an error if the training data extend past `as_of`, which would leak the future."""
        if as_of is not None and as_of < self.history.end_time:
            raise TrackMinerError(
                "`as_of` is before the end of the model's training data ({time}), so the "
                "prediction would use later data. Choose a later time, or train a model only on "
                "the data up to `as_of`.",
                time=format_time(self.history.end_time),
            )

    def _serialize_training_data(self, serializer: Serializer) -> dict[str, Any]:
        """Return the entries of a model file from which any release can fit the model again."""
        return self.history.serialize(serializer)

    def _update_lazily(self, tracks: Any, progress: ProgressCallback) -> None:
        """Call `update`, but defer the first fit until `fitted_state` is read."""
        if self._history is not None:
            self.update(tracks, progress)
            return
        tracks = self._prepare_dataset(tracks)
        self._history, self.dropped = apply_fix_limit(self._history_class.from_dataset(tracks))
        self.merge_counts = MergeCounts(n_new=len(tracks.row))

    def _fit_history(
        self, history: History, persistent_state: PersistentState, progress: ProgressCallback
    ) -> FittedState:
        """Fit the model to `history`, and store and return the fitted state."""
        fitted_state, self._persistent_state = self._fit_state(
            history.fitted_data, persistent_state, progress
        )
        self._fitted_state = fitted_state
        self._history = history
        return fitted_state

    def _with_id_registry(self, id_registry: IdRegistry) -> PersistentState:
        """Return a copy of the persistent state with another `id_registry`."""
        return replace(self._persistent_state, id_registry=id_registry)

    def _prepare_dataset(self, tracks: Any) -> Any:
        """Validate `tracks`, and return them sorted by object, without their frame's other columns.

        A model does not use those columns, and its file must not disclose them.
        """
        self._validate_dataset(tracks)
        if not isinstance(tracks, Tracks):
            return tracks
        tracks = sort_by_object(tracks)
        if tracks.attributes is None:
            return tracks
        # `with_metadata` would share cached results, which may refer to those columns.
        removed = None if tracks.removed is None else replace(tracks.removed, attributes=None)
        return replace(tracks, attributes=None, column_names=None, removed=removed)

    def _validate_dataset(self, tracks: Any) -> None:
        """Raise an error if this kind of model cannot be trained on `tracks`. By default it can."""

    def _fit_state(
        self, tracks: Any, persistent_state: PersistentState, progress: ProgressCallback
    ) -> tuple[FittedState, PersistentState]:
        """Fit to all of `tracks`, keeping the ids and settings in `persistent_state`."""
        raise NotImplementedError

    def _update_state(
        self, fitted_state: FittedState, history_update: Any, progress: ProgressCallback
    ) -> tuple[FittedState, PersistentState]:
        """Return `fitted_state` updated incrementally with the new data in `history_update`.

        `fitted_state` must not be modified, because the update may be canceled.
        """
        raise NotImplementedError


class TrackModel[FittedState](BaseModel[FittedState, TrackHistory]):
    """Base class of the models that are trained on `Tracks`."""

    _history_class = TrackHistory


def deserialize_settings(
    metadata: dict[str, Any], key: str, arrays: dict[str, AnyArray]
) -> dict[str, Any]:
    """Return `metadata[key]` of a model file, with each `PerObjectValue` restored from `arrays`.

    `key` is "parameters" or "settings". Files of earlier releases have no per-object values.
    """
    per_object_values = metadata.get(f"per_object_{key}", {})
    return metadata[key] | {
        name: deserialize_value(value, arrays) for name, value in per_object_values.items()
    }


def _serialize_per_object_values(values: dict[str, Any], serializer: Serializer) -> dict[str, Any]:
    """Serialize each `PerObjectValue` in `values`, of which plain JSON holds only the median."""
    return {
        name: serializer.serialize_value(value)
        for name, value in values.items()
        if isinstance(value, PerObjectValue)
    }


def has_outgrown_fit(history: TrackHistory | VisitHistory) -> bool:
    """Return whether so many rows were appended to `history` since its last fit that a refit is due."""
    n_fitted_rows, n_appended_rows = history.row_counts
    return n_appended_rows > _REFIT_GROWTH_FRACTION * n_fitted_rows


def apply_fix_limit[History: (TrackHistory, VisitHistory)](
    history: History,
) -> tuple[History, DroppedFixes | None]:
    """Return `history.apply_fix_limit()`, and issue a warning if it dropped fixes."""
    history, dropped = history.apply_fix_limit()
    if dropped:
        warn_at_caller(str(dropped), DroppedFixesWarning)
    return history, dropped
