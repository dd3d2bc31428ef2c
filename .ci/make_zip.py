"""A script that builds the ZIP file from which QGIS installs the plugin.

Run `python .ci/make_zip.py ZIP_PATH`.
"""

from __future__ import annotations

import sys
import zipfile
from pathlib import Path

_REPOSITORY_ROOT = Path(__file__).resolve().parents[1]
_INCLUDED_PATTERNS = (
    "__init__.py",
    "metadata.txt",
    "LICENSE",
    "README.md",
    "CHANGELOG.md",
    "requirements.txt",
    "algorithms/**/*",
    "processing_provider/**/*",
    "plugin/**/*",
    "i18n/*.qm",
    "docs/**/*.md",
    "docs/images/*",
    "docs/examples/*",
)
"""Glob patterns, relative to the repository root."""


def list_plugin_files() -> list[Path]:
    """Return the sorted paths of the files that match `_INCLUDED_PATTERNS`, except bytecode caches."""
    return sorted(
        path
        for pattern in _INCLUDED_PATTERNS
        for path in _REPOSITORY_ROOT.glob(pattern)
        if path.is_file() and "__pycache__" not in path.parts
    )


def build_zip(zip_path: Path) -> None:
    """Write the plugin's files to `zip_path`, in one top-level directory, as QGIS requires."""
    zip_path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(zip_path, "w", zipfile.ZIP_DEFLATED) as archive:
        for path in list_plugin_files():
            archive.write(path, f"trackminer/{path.relative_to(_REPOSITORY_ROOT).as_posix()}")
    print(f"{zip_path}: {zip_path.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    build_zip(Path(sys.argv[1]))
