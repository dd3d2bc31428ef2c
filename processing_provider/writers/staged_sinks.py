"""Staged layers in memory and in databases, written through Processing's own sinks."""

from __future__ import annotations

import hashlib
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, override

from qgis.core import (
    Qgis,
    QgsDataSourceUri,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingParameterDefinition,
    QgsProcessingParameters,
    QgsProviderConnectionException,
)

from ...algorithms.progress import ProgressCallback, discard_progress
from ..datasources.locations import DataLocation
from ..datasources.sidecar_paths import assign_temporary_sidecar_path
from ..parameters.builders import TABLE_LAYER_TYPE
from ..schema.output_layer import OutputLayer
from ..sources.postgis_reader import execute_sql, quote_identifier, quote_table_name
from .file_writer import WriteError, create_conflict_error, write_features_to_sink
from .formats import DATABASE, MEMORY
from .staged_output import StagedOutput


class StagedSink(StagedOutput):
    """A layer in memory, which replaces nothing and so is written at once."""

    file_format = MEMORY

    def __init__(self, definition: QgsProcessingParameterDefinition, value: Any) -> None:
        self._definition = definition
        self._value = value

    @override
    def open(self, context: QgsProcessingContext) -> None:
        self._context = context

    @override
    def write(self, output: OutputLayer, progress: ProgressCallback) -> None:
        self.uri = self._write_to_sink(self._value, output, progress)

    @override
    def write_sidecar(self, save: Callable[[Path], object]) -> str:
        if self.file_format is MEMORY:
            save(assign_temporary_sidecar_path(self._context.getMapLayer(self.uri)))
        return ""

    @override
    def write_state(self, save: Callable[[Path], object]) -> bool:
        self.write_sidecar(save)
        return self.file_format is MEMORY

    def _write_to_sink(self, value: Any, output: OutputLayer, progress: ProgressCallback) -> str:
        """Write `output` to the sink for the parameter value `value`, and return its URI."""
        parameters = {self._definition.name(): value}
        try:
            sink, uri = QgsProcessingParameters.parameterAsSink(
                self._definition,
                parameters,
                output.fields,
                output.wkb_type,
                output.crs,
                self._context,
            )
        except QgsProcessingException as error:
            raise WriteError(error) from None
        write_features_to_sink(sink, output, progress)
        return uri


class DeferredSink(StagedSink):
    """A layer to append to, or a destination that cannot be staged. It is written on commit."""

    file_format = DATABASE
    commit_order = 1

    @override
    def write(self, output: OutputLayer, progress: ProgressCallback) -> None:
        self._output = replace(output, features=iter(list(output.features)))

    @override
    @contextmanager
    def commit_output(self) -> Iterator[None]:
        yield
        super().write(self._output, discard_progress)


class StagedPostgresTable(StagedSink):
    """A table with a temporary name, which replaces the destination in one transaction.

    QGIS pools connections, so no lock can last for the run. The commit instead fails if another run
    has replaced the destination since `open`.
    """

    file_format = DATABASE
    commit_order = 2

    def __init__(self, definition: QgsProcessingParameterDefinition, uri: str) -> None:
        super().__init__(definition, None)
        self._target = QgsDataSourceUri(uri)
        self._staging = QgsDataSourceUri(uri)
        key = hashlib.sha256(quote_table_name(self._target).encode()).hexdigest()[:16]
        self._staging_prefix = f"trackminer_{key}_"
        self._staging.setTable(self._staging_prefix + uuid.uuid4().hex[:16])
        for table_uri in (self._target, self._staging):
            table_uri.setGeometryColumn(
                ""
                if definition.dataType() == TABLE_LAYER_TYPE
                else table_uri.geometryColumn() or "geom"
            )
        self.locations = (DataLocation.from_database_uri("postgres", self._target),)
        self.uri = f"postgres://{self._target.uri(False)}"
        self._lock_key = int(key[:15], 16)

    @override
    def read_version(self) -> str:
        return str(self._execute_sql(f"SELECT {self._format_oid()}")[0][0])

    @override
    def open(self, context: QgsProcessingContext) -> None:
        super().open(context)
        self._initial_oid = int(self.read_version())
        name = quote_table_name(self._staging)
        self._execute_sql(f"CREATE TABLE {name} (); DROP TABLE {name}")
        self.staging_uri = f"postgres://{self._staging.uri(False)}"

    @override
    def write(self, output: OutputLayer, progress: ProgressCallback) -> None:
        if output.wkb_type == Qgis.WkbType.NoGeometry:
            for uri in (self._target, self._staging):
                uri.setGeometryColumn("")
            self.uri = f"postgres://{self._target.uri(False)}"
        self._write_to_sink(f"postgres://{self._staging.uri(False)}", output, progress)
        query = f"SELECT count(*) FROM {quote_table_name(self._staging)}"  # nosec B608: quoted identifier
        if int(self._execute_sql(query)[0][0]) != output.n_features:
            raise WriteError

    @override
    @contextmanager
    def commit_output(self) -> Iterator[None]:
        yield
        try:
            # The division fails, and aborts the transaction, if the destination has another OID.
            self._execute_sql(
                f"SELECT pg_advisory_xact_lock({self._lock_key}); "
                f"SELECT 1 / ({self._format_oid()} = {self._initial_oid})::int; "
                f"DROP TABLE IF EXISTS {quote_table_name(self._target)}; "
                f"ALTER TABLE {quote_table_name(self._staging)} "
                f"RENAME TO {quote_identifier(self._target.table())}"
            )
        except WriteError:
            if int(self.read_version()) != self._initial_oid:
                raise create_conflict_error(self.display_name) from None
            raise
        with suppress(WriteError):
            self._drop_stale_tables()

    @override
    def close(self) -> None:
        if self.staging_uri:
            with suppress(WriteError):
                self._execute_sql(f"DROP TABLE IF EXISTS {quote_table_name(self._staging)}")

    def _drop_stale_tables(self) -> None:
        """Drop the staging tables of killed runs, and of running ones that can no longer commit."""
        query = (
            "SELECT oid::regclass::text FROM pg_class WHERE relkind = 'r' "  # nosec B608: hex digits
            f"AND relname ~ '^{self._staging_prefix}[0-9a-f]{{16}}$'"
        )
        for [name] in self._execute_sql(query):
            self._execute_sql(f"DROP TABLE IF EXISTS {name}")

    def _format_oid(self) -> str:
        """Return an SQL expression for the OID of the destination, which is 0 if it does not exist."""
        name = f"convert_from(decode('{quote_table_name(self._target).encode().hex()}', 'hex'), 'UTF8')"
        return f"coalesce(to_regclass({name})::oid::int8, 0)"

    def _execute_sql(self, statements: str) -> list[list[Any]]:
        """Run `statements` in the destination's database. Raise `WriteError` on failure."""
        try:
            return execute_sql(self._target.uri(False), statements)
        except QgsProviderConnectionException as error:
            raise WriteError(error) from None
