"""Loads the checkout as `trackminer`, and seeds the property tests."""

import importlib.util
import runpy
from pathlib import Path

from hypothesis import HealthCheck, settings

runpy.run_path(str(Path(__file__).with_name("support") / "checkout.py"))

settings.register_profile(
    "seeded",
    derandomize=True,
    max_examples=60,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# tests/qt6 replaces the package `qgis`, so it runs only when it is named: `./run test-qt6`.
collect_ignore = ["benchmarks", "qt6"]
if not importlib.util.find_spec("qgis"):
    collect_ignore += ["plugin", "processing_provider"]
