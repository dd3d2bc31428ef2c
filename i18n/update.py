"""A script that updates the Qt translation catalogs from the source code and the Processing models.

`./run texts` runs it. New texts are added as unfinished: translate them in Qt Linguist or a text
editor, and run it again to compile them. Qt's extractor is not used, because it does not find the
messages of `TrackMinerError`.
"""

from __future__ import annotations

import ast
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

_REPOSITORY_ROOT = Path(__file__).resolve().parents[1]
_SOURCE_DIRECTORIES = ("algorithms", "processing_provider", "plugin")
_CATALOG_NOTICE = "Machine-translated. No native speaker has reviewed it."
_TRANSLATED_CALLABLES = ("tr", "mark_for_translation", "TrackMinerError", "MissingLibraryError")
"""The functions and classes whose first argument is a text to translate."""
_TRANSLATED_MODEL_OPTIONS = ("model_name", "ALG_DESC", "description", "help")
"""The names of the `Option` elements in a .model3 file whose value is a text to translate."""


def extract_python_texts(path: Path) -> Iterator[str]:
    """Yield each literal that the Python file `path` passes to one of `_TRANSLATED_CALLABLES`."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Call) and node.args and isinstance(node.args[0], ast.Constant):
            # `id` is the name in `name(...)`, and `attr` is the name in `module.name(...)`.
            callable_name = getattr(node.func, "id", getattr(node.func, "attr", ""))
            if callable_name in _TRANSLATED_CALLABLES:
                yield str(node.args[0].value)


def extract_model_texts(path: Path) -> Iterator[str]:
    """Yield the name, the labels and the help texts of the Processing model file `path`."""
    for option in ElementTree.parse(path).iter("Option"):
        if option.get("name") in _TRANSLATED_MODEL_OPTIONS:
            yield option.get("value", "")


def extract_source_texts() -> list[str]:
    """Return every text to translate in the repository, sorted and without duplicates."""
    texts: set[str] = set()
    for directory in _SOURCE_DIRECTORIES:
        for path in (_REPOSITORY_ROOT / directory).rglob("*.py"):
            texts.update(extract_python_texts(path))
    for path in _REPOSITORY_ROOT.glob("processing_provider/models/*.model3"):
        texts.update(extract_model_texts(path))
    return sorted(texts - {""})


def read_translations(catalog_path: Path) -> dict[str, str]:
    """Return the translation of each source text in the .ts file, or "" where it is unfinished."""
    return {
        message.findtext("source", ""): message.findtext("translation", "")
        for message in ElementTree.parse(catalog_path).iter("message")
    }


def write_catalog(catalog_path: Path, translations: dict[str, str]) -> None:
    """Write a .ts file with the current source texts, and compile it to a .qm file beside it.

    `catalog_path` is named `trackminer_<language>.ts`. A text that is missing from `translations` is
    marked as unfinished, and the translation of a text that is no longer used is dropped.
    """
    language = catalog_path.stem.partition("_")[2]
    root = ElementTree.Element("TS", version="2.1", language=language)
    root.append(ElementTree.Comment(f" {_CATALOG_NOTICE} "))
    context = ElementTree.SubElement(root, "context")
    ElementTree.SubElement(context, "name").text = "TrackMiner"
    for source_text in extract_source_texts():
        translation = translations.get(source_text)
        attributes = {} if translation else {"type": "unfinished"}
        message = ElementTree.SubElement(context, "message")
        ElementTree.SubElement(message, "source").text = source_text
        ElementTree.SubElement(message, "translation", attributes).text = translation
    ElementTree.indent(root, " ")
    ElementTree.ElementTree(root).write(catalog_path, "utf-8", xml_declaration=True)
    subprocess.run(["lrelease", str(catalog_path)], check=True, stdout=sys.stderr)


if __name__ == "__main__":
    for catalog_path in _REPOSITORY_ROOT.glob("i18n/*.ts"):
        write_catalog(catalog_path, read_translations(catalog_path))
