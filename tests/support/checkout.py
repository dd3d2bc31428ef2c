"""A script that imports this checkout as the package `trackminer`, whatever its directory's name.

It is executed with `runpy.run_path`, by `conftest.py` and by worker processes.
"""

import importlib.util
import sys
from pathlib import Path

if "trackminer" not in sys.modules:
    spec = importlib.util.spec_from_file_location(
        "trackminer", Path(__file__).resolve().parents[2] / "__init__.py"
    )
    sys.modules["trackminer"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["trackminer"])
