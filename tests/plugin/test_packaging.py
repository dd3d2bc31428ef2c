"""Tests that the plugin's ZIP file and the Python wheel work without the checkout."""

import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from support.layers import (
    DEFAULT_FIELD_PARAMETERS,
    make_point_layer,
    read_records,
    save_and_reopen_layer,
)
from support.scene import SCENARIO_ROWS
from support.tracks import REPOSITORY_ROOT

MAX_ZIP_SIZE_BYTES = 25e6
"""The upload limit of the QGIS plugin repository."""
CHINESE_PROFILE_SETTINGS = """\
[PythonPlugins]
trackminer=true
[locale]
overrideFlag=true
userLocale=zh-Hans
"""
BLOCK_QGIS_IMPORT = "import sys; sys.modules['qgis'] = None\n"


def run_command(*arguments, **options):
    """Run a process with the `subprocess.run` `options`, assert that it succeeds, and return stdout."""
    process = subprocess.run(
        list(map(str, arguments)), capture_output=True, encoding="utf-8", **options
    )
    assert process.returncode == 0, process.stdout[-2000:] + process.stderr[-2000:]
    return process.stdout


def make_isolated_environment(*import_directories):
    """Return environment variables with which `import_directories` are importable, but not the checkout."""
    inherited_directories = [
        directory
        for directory in os.environ.get("PYTHONPATH", "").split(os.pathsep)
        if not Path(directory, "trackminer").exists()
    ]
    environment = {name: value for name, value in os.environ.items() if name != "QGIS_PLUGINPATH"}
    environment["PYTHONPATH"] = os.pathsep.join(
        [*map(str, import_directories), *inherited_directories]
    )
    return environment


@pytest.fixture(scope="module")
def zip_path(tmp_path_factory):
    zip_path = tmp_path_factory.mktemp("zip") / "plugin.zip"
    run_command(sys.executable, REPOSITORY_ROOT / ".ci" / "make_zip.py", zip_path)
    return zip_path


@pytest.fixture
def site_directory(tmp_path):
    """Return a directory into which pip has installed the wheel. The wheel's sources are deleted."""
    excluded_patterns = (".*", "__pycache__", "demo-output", "build", "dist", "*.egg-info", "tests")
    source_directory = shutil.copytree(
        REPOSITORY_ROOT, tmp_path / "source", ignore=shutil.ignore_patterns(*excluded_patterns)
    )
    site_directory = tmp_path / "site"
    pip_options = ("--no-deps", "--no-build-isolation", "--no-index", "--no-compile")
    run_command(
        sys.executable,
        "-m",
        "pip",
        "install",
        *pip_options,
        "--target",
        site_directory,
        source_directory,
    )
    shutil.rmtree(source_directory)
    return site_directory


def test_zip_meets_plugin_repository_rules(zip_path):
    with zipfile.ZipFile(zip_path) as archive:
        member_names = archive.namelist()

    required_names = {"trackminer/LICENSE", "trackminer/metadata.txt", "trackminer/docs/index.md"}
    forbidden_names = [
        name
        for name in member_names
        if not name.startswith("trackminer/") or "/." in name or name.endswith((".pyc", ".so"))
    ]
    assert required_names <= set(member_names)
    assert forbidden_names == []
    assert zip_path.stat().st_size < MAX_ZIP_SIZE_BYTES


def test_zip_runs_model_in_new_chinese_profile(zip_path, tmp_path):
    profile_directory = tmp_path / "profiles" / "default"
    shutil.unpack_archive(zip_path, profile_directory / "python" / "plugins")
    (profile_directory / "QGIS").mkdir()
    (profile_directory / "QGIS" / "QGIS3.ini").write_text(CHINESE_PROFILE_SETTINGS)
    point_layer = save_and_reopen_layer(make_point_layer(SCENARIO_ROWS), tmp_path / "points.gpkg")
    pairs_path = tmp_path / "pairs.gpkg"
    report_path = tmp_path / "pairs.html"
    inputs = {
        "INPUT": point_layer.source(),
        **DEFAULT_FIELD_PARAMETERS,
        "ranked_pairs": str(pairs_path),
        "report": str(report_path),
    }

    run_command(
        *("qgis_process", "run", "trackminer:points_to_companions", "-"),
        input=json.dumps({"inputs": inputs}),
        env=make_isolated_environment() | {"QGIS_CUSTOM_CONFIG_PATH": str(tmp_path)},
        cwd=tmp_path,
    )

    assert len(read_records(str(pairs_path))) == 3
    assert "强度" in report_path.read_text(encoding="utf-8")


def test_wheel_runs_manual_scripts_with_documented_output(site_directory, tmp_path):
    manual = (REPOSITORY_ROOT / "docs" / "scripting.md").read_text(encoding="utf-8")
    scripts = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    environment = make_isolated_environment(site_directory)
    assert len(scripts) >= 2

    for script in scripts:
        # A script that does not start QGIS must work where QGIS is not installed.
        preamble = "" if "standalone" in script else BLOCK_QGIS_IMPORT
        output = run_command(sys.executable, "-c", preamble + script, env=environment, cwd=tmp_path)

        expected_words = " ".join(re.findall(r"# prints (.*)", script)).split()
        assert expected_words
        assert output.split() == expected_words
