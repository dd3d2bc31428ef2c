"""The scripts, Processing models and names that releases 0.1 and 0.2 documented keep working.

`tests/released/` records release 0.1, and `tests/released/0.2/` records release 0.2. Never edit them.
"""

import json
import re
import runpy
from functools import cache

import processing
import pytest
from qgis.core import NULL, Qgis, QgsProcessingModelAlgorithm

from support.layers import (
    DEFAULT_FIELD_PARAMETERS,
    get_algorithm,
    read_records,
    run_tool,
)
from support.outputs import make_day_layer, make_single_object_layer
from support.scene import get_output_layers, run_tool_with_prerequisites
from support.tracks import REPOSITORY_ROOT
from trackminer import algorithms as tm

RELEASED_DIRECTORY = REPOSITORY_ROOT / "tests" / "released"
RELEASE_0_1 = json.loads((RELEASED_DIRECTORY / "names.json").read_text(encoding="utf-8"))
TOOLS_0_1 = RELEASE_0_1["tools"]
TOOLS_0_2 = json.loads((RELEASED_DIRECTORY / "0.2" / "tools.json").read_text(encoding="utf-8"))
CHANGED_PARAMETERS = {"homeranges": {"METHOD": ["enum", 3]}}
"""Deliberate changes of a default since release 0.2. Each has an upgrade step in the changelog."""
CHANGED_OUTPUTS = {"3 40": "1 40"}
"""The watch list raises fewer alerts on the simulated fleet, which has no anomalies."""
UPGRADE_STEPS = {'"trackminer:homeranges", {': '"trackminer:homeranges", {"METHOD": 0, '}
"""Those steps, as replacements in the text of a script."""


def format_test_id(path):
    return path.relative_to(RELEASED_DIRECTORY).as_posix()


def list_scripts_absent_from_manual():
    """Return the released scripts, except those that the tests of the present manual run."""
    manual = "".join(
        (REPOSITORY_ROOT / "docs" / name).read_text(encoding="utf-8")
        for name in ("scripting.md", "walk-throughs.md")
    )
    return [
        path
        for path in sorted(RELEASED_DIRECTORY.rglob("with_*.py"))
        if f"```python\n{path.read_text(encoding='utf-8')}```" not in manual
    ]


@cache
def get_output_fields(tool_id):
    """Return the set of field names of each output layer of `tool_id`, by output id."""
    if tool_id == "simulatetracks":
        results = run_tool(tool_id, COUNT=20)
    else:
        layer = make_single_object_layer("a") if tool_id == "homeranges" else make_day_layer(0, 1)
        results = run_tool_with_prerequisites(tool_id, layer, MAX_CASES=10)
    return {
        output_id: set(output.fields().names())
        for output_id, output in get_output_layers(results).items()
    }


def assert_options_keep_indices(tool_id, expected_options):
    """Assert that each parameter's options start with `expected_options[parameter_id]`."""
    tool = get_algorithm(tool_id)
    actual_options = {
        parameter_id: tool.parameterDefinition(parameter_id).options()[: len(options)]
        for parameter_id, options in expected_options.items()
    }
    assert actual_options == expected_options


def assert_outputs_have_fields(tool_id, expected_fields):
    """Assert that each output has the space-separated fields `expected_fields[output_id]`."""
    for output_id, field_names in expected_fields.items():
        assert set(field_names.split()) <= get_output_fields(tool_id)[output_id], output_id


@pytest.mark.parametrize("script_path", list_scripts_absent_from_manual(), ids=format_test_id)
def test_released_script_prints_documented_output(script_path, tmp_path, monkeypatch, capsys):
    """A count may differ slightly, because later releases detect stays and trips better."""
    expected_lines = re.findall(r"# prints (.*)", script_path.read_text(encoding="utf-8"))
    expected_lines = [CHANGED_OUTPUTS.get(line, line) for line in expected_lines]
    monkeypatch.chdir(tmp_path)

    script = script_path.read_text(encoding="utf-8")
    for old_text, new_text in UPGRADE_STEPS.items():
        script = script.replace(old_text, new_text)
    (tmp_path / script_path.name).write_text(script, encoding="utf-8")

    runpy.run_path(script_path.name)

    actual_words = capsys.readouterr().out.split()
    expected_words = " ".join(expected_lines).split()
    assert len(actual_words) == len(expected_words) > 0
    for actual, expected in zip(actual_words, expected_words, strict=True):
        if expected.isdigit():
            assert int(actual) == pytest.approx(int(expected), rel=0.01, abs=1)
        else:
            assert actual == expected


@pytest.mark.parametrize("path", sorted(RELEASED_DIRECTORY.rglob("*.model3")), ids=format_test_id)
def test_released_model_writes_rows_to_every_output(path):
    model = QgsProcessingModelAlgorithm()
    assert model.fromFile(str(path))
    outputs = {
        definition.name(): "TEMPORARY_OUTPUT"
        for definition in model.destinationParameterDefinitions()
        if definition.type() == "sink"
    }

    results = processing.run(
        model, {"INPUT": make_day_layer(0, 1, 2), **DEFAULT_FIELD_PARAMETERS, **outputs}
    )

    assert outputs
    for output_id in outputs:
        assert read_records(results[output_id]), output_id


def test_core_exports_names_of_release_0_1():
    assert set(RELEASE_0_1["core"].split()) <= set(tm.__all__)


@pytest.mark.parametrize("tool_id", TOOLS_0_1)
def test_tool_has_parameters_and_outputs_of_release_0_1(tool_id):
    tool = get_algorithm(tool_id)

    missing_ids = [
        name
        for name in TOOLS_0_1[tool_id]["names"].split()
        if not tool.parameterDefinition(name) and not tool.outputDefinition(name)
    ]

    assert missing_ids == []


@pytest.mark.parametrize("tool_id", TOOLS_0_1)
def test_tool_has_options_of_release_0_1_at_same_indices(tool_id):
    assert_options_keep_indices(tool_id, TOOLS_0_1[tool_id]["choices"])


@pytest.mark.parametrize("tool_id", TOOLS_0_1)
def test_tool_has_fields_of_release_0_1(tool_id):
    assert_outputs_have_fields(tool_id, TOOLS_0_1[tool_id]["fields"])


@pytest.mark.parametrize("tool_id", TOOLS_0_2)
def test_tool_has_parameters_of_release_0_2_with_same_type_and_default(tool_id):
    expected = TOOLS_0_2[tool_id]["parameters"] | CHANGED_PARAMETERS.get(tool_id, {})

    actual = {
        definition.name(): [
            definition.type(),
            None if definition.defaultValue() == NULL else definition.defaultValue(),
        ]
        for definition in get_algorithm(tool_id).parameterDefinitions()
    }

    assert {name: actual.get(name) for name in expected} == expected


@pytest.mark.parametrize("tool_id", TOOLS_0_2)
def test_tool_requires_no_value_that_release_0_2_did_not_require(tool_id):
    required_ids = {
        definition.name()
        for definition in get_algorithm(tool_id).parameterDefinitions()
        if not definition.flags() & Qgis.ProcessingParameterFlag.Optional
        and definition.defaultValue() in (None, NULL)
    }

    assert required_ids <= set(TOOLS_0_2[tool_id]["required"])


@pytest.mark.parametrize("tool_id", TOOLS_0_2)
def test_tool_has_options_of_release_0_2_at_same_indices(tool_id):
    assert_options_keep_indices(tool_id, TOOLS_0_2[tool_id]["choices"])


@pytest.mark.parametrize("tool_id", TOOLS_0_2)
def test_tool_has_outputs_and_fields_of_release_0_2(tool_id):
    expected = TOOLS_0_2[tool_id]

    output_ids = {definition.name() for definition in get_algorithm(tool_id).outputDefinitions()}

    assert set(expected["outputs"]) <= output_ids
    assert_outputs_have_fields(tool_id, expected["fields"])
