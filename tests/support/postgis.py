"""A temporary PostGIS server for tests, which listens only on a socket in a temporary directory."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from qgis.core import QgsVectorLayer

from trackminer.processing_provider.sources.postgis_reader import execute_sql

from .layers import make_point_rows


def find_postgres_bin_directory():
    """Return the directory of Debian's PostgreSQL programs, or None if PostGIS is not installed."""
    for control_path in sorted(Path("/usr/share/postgresql").glob("*/extension/postgis.control")):
        version = control_path.parents[1].name
        return Path("/usr/lib/postgresql", version, "bin")
    return None


@contextmanager
def run_postgis_server():
    """Start a server with an empty database, yield its connection string, and then delete it."""
    bin_directory = find_postgres_bin_directory()
    server_directory = tempfile.mkdtemp()
    data_directory = f"{server_directory}/data"
    system_user = "postgres" if os.geteuid() == 0 else None  # the server refuses to run as root
    if system_user:
        shutil.chown(server_directory, system_user)

    def run_program(program, *arguments):
        subprocess.run(
            [bin_directory / program, *arguments],
            check=True,
            stdout=subprocess.DEVNULL,
            user=system_user,
            cwd=server_directory,
            env={},
        )

    run_program(
        "initdb", "-D", data_directory, "-U", "tester", "-A", "trust", "-E", "UTF8", "--no-sync"
    )
    server_options = f"-k {server_directory} -c listen_addresses='' -F"
    run_program("pg_ctl", "-D", data_directory, "-w", "-o", server_options, "start")
    try:
        statement = "CREATE EXTENSION postgis"
        run_program("psql", "-h", server_directory, "-U", "tester", "postgres", "-c", statement)
        yield f"dbname='postgres' host={server_directory} user='tester'"
    finally:
        run_program("pg_ctl", "-D", data_directory, "-m", "immediate", "stop")
        shutil.rmtree(server_directory)


def create_point_table(connection, table, rows):
    """Create `table`, with the primary key (id, time), from `rows` as for `make_point_rows`."""
    values = ", ".join(
        f"($${object_id}$$, '{time}', 'SRID=4326;{wkt}')"
        for wkt, object_id, time in make_point_rows(rows)
    )
    execute_sql(
        connection,
        f"CREATE TABLE {table} (id text, time timestamptz, geom geometry(Point, 4326), "
        f"PRIMARY KEY (id, time)); INSERT INTO {table} VALUES {values}",
    )


def open_table_layer(connection, table, has_geometry=True):
    """Return `table` of the schema "public" as a layer. Its geometry column is named "geom"."""
    uri = f'{connection} table="public"."{table}"' + (" (geom)" if has_geometry else "")
    return QgsVectorLayer(uri, table, "postgres")
