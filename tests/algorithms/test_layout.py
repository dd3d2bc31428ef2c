"""The rules for imports and public names, and the examples in docstrings."""

import ast
import doctest
import graphlib
import importlib
import importlib.util
import inspect
import tomllib
import typing

import pytest

from support.tracks import REPOSITORY_ROOT
from trackminer import algorithms as tm

SOURCE_DIRECTORIES = ("algorithms", "processing_provider", "plugin")
LAZY_LIBRARIES = {"scipy", "h3", "plotly", "pandas", "pyarrow", "distributed", "matplotlib"}
PUBLIC_NAMES = [name for name in tm.__all__ if not name.isupper()]
PUBLIC_FUNCTIONS = [name for name in PUBLIC_NAMES if inspect.isfunction(getattr(tm, name))]


def list_source_files(directory):
    return sorted((REPOSITORY_ROOT / directory).rglob("*.py"))


def get_package_name(path):
    return ".".join(("trackminer", *path.parent.relative_to(REPOSITORY_ROOT).parts))


def get_module_name(path):
    return f"{get_package_name(path)}.{path.stem}".removesuffix(".__init__")


def list_imports(path, is_top_level_only=False):
    """Return the absolute dotted name of everything that the file imports."""
    tree = ast.parse(path.read_text(encoding="utf-8"))
    names = []
    for node in tree.body if is_top_level_only else ast.walk(tree):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            relative_name = "." * node.level + (node.module or "")
            module = importlib.util.resolve_name(relative_name, get_package_name(path))
            names += [f"{module}.{alias.name}" for alias in node.names]
    return names


def build_import_graph(directory):
    """Return the imports between the packages and the loose modules of `directory`."""
    nodes = {}
    for path in list_source_files(directory):
        is_loose = path.parent.name == directory
        nodes[get_module_name(path)] = get_module_name(path) if is_loose else get_package_name(path)
    graph = {node: set() for node in nodes.values()}
    for path in list_source_files(directory):
        importer = nodes[get_module_name(path)]
        for name in list_imports(path):
            imported = nodes.get(name) or nodes.get(name.rpartition(".")[0])
            if imported not in (None, importer):
                graph[importer].add(imported)
    return graph


@pytest.mark.parametrize(
    ("directory", "forbidden_names"),
    [
        ("algorithms", {"qgis", "osgeo", "pyproj", "processing_provider", "plugin"}),
        ("processing_provider", {"plugin"}),
        ("plugin", set()),
    ],
)
def test_imports_follow_the_layers(directory, forbidden_names):
    violations = [
        (path.name, name)
        for path in list_source_files(directory)
        for name in list_imports(path)
        if {"PyQt5", "PyQt6", *forbidden_names} & set(name.split("."))
    ]
    assert violations == []


@pytest.mark.parametrize("directory", SOURCE_DIRECTORIES)
def test_large_libraries_are_imported_on_first_use(directory):
    violations = [
        (path.name, name)
        for path in list_source_files(directory)
        for name in list_imports(path, is_top_level_only=True)
        if name.partition(".")[0] in LAZY_LIBRARIES
    ]
    assert violations == []


@pytest.mark.parametrize("directory", ["algorithms", "processing_provider"])
def test_packages_have_no_import_cycle(directory):
    graph = build_import_graph(directory)

    ordered_packages = list(graphlib.TopologicalSorter(graph).static_order())

    assert sorted(ordered_packages) == sorted(graph)


@pytest.mark.parametrize(
    "path",
    [
        path
        for path in sorted(REPOSITORY_ROOT.glob("processing_provider/tools/*/[a-z]*.py"))
        if path.parent.name != "common"
    ],
    ids=lambda path: path.stem,
)
def test_tool_imports_no_private_core_module_and_no_other_tool(path):
    tools_package = "trackminer.processing_provider.tools."
    violations = [
        name
        for name in list_imports(path)
        if name.startswith(("trackminer.algorithms.", tools_package))
        and not name.startswith(f"{tools_package}common")
    ]
    assert violations == []


@pytest.mark.parametrize("name", PUBLIC_FUNCTIONS)
def test_public_function_documents_its_parameters_and_has_an_example(name):
    function = getattr(tm, name)
    expected_parts = ["Parameters", "Returns", ">>>", *inspect.signature(function).parameters]
    assert [part for part in expected_parts if part not in function.__doc__] == []


@pytest.mark.parametrize("name", PUBLIC_FUNCTIONS)
def test_public_function_returns_an_exported_class(name):
    result_type = typing.get_type_hints(getattr(tm, name))["return"]
    if inspect.isclass(result_type) and result_type.__module__.startswith("trackminer"):
        assert result_type.__name__ in tm.__all__


def test_manual_lists_every_public_name():
    manual = (REPOSITORY_ROOT / "docs" / "scripting.md").read_text(encoding="utf-8")
    assert [name for name in tm.__all__ if f"`{name}`" not in manual] == []


def test_wheel_lists_every_package():
    project = tomllib.loads((REPOSITORY_ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    expected_packages = {
        get_package_name(path)
        for directory in SOURCE_DIRECTORIES
        for path in list_source_files(directory)
    }
    assert set(project["tool"]["setuptools"]["packages"]) == {"trackminer", *expected_packages}


@pytest.mark.parametrize(
    "path",
    [path for path in list_source_files("algorithms") if ">>>" in path.read_text(encoding="utf-8")],
    ids=lambda path: f"{path.parent.name}.{path.stem}",
)
def test_docstring_examples_pass(path):
    if path.parent.name == "batch":
        pytest.importorskip("pyarrow")

    results = doctest.testmod(importlib.import_module(get_module_name(path)))

    assert results.attempted
    assert not results.failed
