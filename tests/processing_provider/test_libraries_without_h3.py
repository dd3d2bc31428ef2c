"""Tests of the Processing tools in a new process in which the package h3 cannot be imported."""

import json
import re
import subprocess
import sys

import pytest

SCRIPT = """
import json
import sys

sys.modules["h3"] = None
from trackminer.plugin.standalone import start

start()
import processing

observations = {"is_scipy_imported_at_start": "scipy" in sys.modules}
points = processing.run("trackminer:simulatetracks", {"COUNT": 5, "OUTPUT": "memory:"})["OUTPUT"]
parameters = {"INPUT": points, "ID_FIELD": "id", "TIME_FIELD": "time", "OUTPUT": "memory:"}
observations["trip_count"] = processing.run("trackminer:buildtrips", parameters)["NUM_TRIPS"]
prediction = processing.run("trackminer:predictroute", {**parameters, "CURRENT": points})
observations["route_count"] = prediction["NUM_PREDICTED"]
evaluation = processing.run("trackminer:evaluateroute", {**parameters, "SUMMARY": "memory:"})
observations["method_count"] = evaluation["SUMMARY"].featureCount()
try:
    processing.run("trackminer:hexdensity", parameters)
except Exception as error:
    observations["hex_density_error"] = str(error)
print(json.dumps(observations))
"""


@pytest.fixture(scope="module")
def observations():
    """Return the dictionary that `SCRIPT` prints."""
    process = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True)
    assert process.stdout, process.stderr
    return json.loads(process.stdout.splitlines()[-1])


def test_provider_starts_without_importing_scipy(observations):
    assert not observations["is_scipy_imported_at_start"]


def test_trip_and_route_tools_work_without_h3(observations):
    assert observations["trip_count"] == 5
    assert observations["route_count"] == 5
    assert observations["method_count"] == 3  # all but "ps-tree"


def test_hexagon_tool_explains_how_to_install_h3(observations):
    assert re.search("needs the Python package h3.*install .*h3", observations["hex_density_error"])
