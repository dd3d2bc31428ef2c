"""Every notation of an output's destination resolves to the file and table that it names."""

import pytest
from qgis.core import QgsProcessingOutputLayerDefinition, QgsProperty, QgsProviderRegistry

from support.layers import DEFAULT_FIELD_PARAMETERS, run_tool, save_and_reopen_layer
from support.outputs import (
    FIRST_DAY_ROWS,
    OVERWRITES_INPUT_MESSAGE,
    assert_run_is_refused,
    count_rows,
    make_day_layer,
)


@pytest.fixture
def input_layer(tmp_path):
    return save_and_reopen_layer(make_day_layer(0), tmp_path / "ships.gpkg")


def test_output_that_names_input_is_refused_in_every_notation(input_layer, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = tmp_path / "ships.gpkg"
    (tmp_path / "link.gpkg").symlink_to(path)
    outputs = [
        str(path),
        str(tmp_path / "ships"),
        "ships",
        "link.gpkg",
        f"{path}|layername=ships",
        f"ogr:dbname='{path}' table=\"SHIPS\" (geom)",
        QgsProperty.fromExpression(f"'{tmp_path}/' || 'ships'"),
        QgsProcessingOutputLayerDefinition(QgsProperty.fromExpression(f"'{path}'")),
    ]

    for output in outputs:
        assert_run_is_refused(
            tmp_path, OVERWRITES_INPUT_MESSAGE, "detectstays", input_layer, OUTPUT=output
        )


@pytest.mark.usefixtures("input_layer")
def test_database_uris_create_and_replace_tables_in_file_of_input(tmp_path):
    path = str(tmp_path / "ships.gpkg")
    outputs = {
        output_id: f"ogr:dbname='{path}' table=\"{output_id}\" (geom)"
        for output_id in ("OUTPUT", "PLACES")
    }

    for radius_m in (50, 5000):
        results = run_tool(
            "detectstays", path, **DEFAULT_FIELD_PARAMETERS, **outputs, STAY_RADIUS=radius_m
        )
        assert count_rows(results["OUTPUT"]) == results["NUM_STAYS"]

    sublayers = QgsProviderRegistry.instance().querySublayers(path)
    assert {sublayer.name() for sublayer in sublayers} == {"ships", "OUTPUT", "PLACES"}
    assert count_rows(path) == len(FIRST_DAY_ROWS)


def test_uri_option_other_than_layername_is_refused(tmp_path):
    output = f"{tmp_path / 'stays.gpkg'}|layerid=0"
    message = r"stays\.gpkg\|layerid=0 has an unsupported option .*layername="

    assert_run_is_refused(tmp_path, message, "detectstays", make_day_layer(0), OUTPUT=output)
