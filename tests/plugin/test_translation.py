"""Tests of the Simplified Chinese translation catalog."""

import re
import runpy
from types import SimpleNamespace

import pytest
from qgis.core import QgsProcessingException
from qgis.PyQt.QtCore import QCoreApplication, QTranslator

from support.layers import make_point_layer, run_tool
from support.tracks import REPOSITORY_ROOT
from trackminer.processing_provider.text import tr

CATALOG_PATH = REPOSITORY_ROOT / "i18n" / "trackminer_zh_CN.ts"
VALUE_PLACEHOLDER_PATTERN = re.compile(r"{[^|}]*}")
PLURAL_PLACEHOLDER_PATTERN = re.compile(r"{(\w+):[^}]*\|")
"""Matches the start of a placeholder such as `{count:trip|trips}`, and captures its name."""


@pytest.fixture(scope="module")
def update_script():
    return SimpleNamespace(**runpy.run_path(str(REPOSITORY_ROOT / "i18n" / "update.py")))


@pytest.fixture(scope="module")
def translations(update_script):
    return update_script.read_translations(CATALOG_PATH)


@pytest.fixture
def chinese_translator():
    translator = QTranslator()
    assert translator.load(str(CATALOG_PATH.with_suffix(".qm")))
    QCoreApplication.installTranslator(translator)
    yield
    QCoreApplication.removeTranslator(translator)


def test_catalog_lists_every_source_text(update_script, translations):
    assert list(translations) == update_script.extract_source_texts(), "Run ./run texts"


def test_tr_returns_catalog_translation_of_every_text(translations, chinese_translator):
    untranslated_texts = [
        text
        for text, translation in translations.items()
        if not translation or tr(text) != translation
    ]

    assert untranslated_texts == []


def test_translations_have_same_value_placeholders_as_source_texts(translations):
    for text, translation in translations.items():
        expected_placeholders = sorted(VALUE_PLACEHOLDER_PATTERN.findall(text))
        assert sorted(re.findall(r"{.*?}", translation)) == expected_placeholders, text


def test_source_texts_show_the_count_of_each_plural_placeholder(translations):
    for text in translations:
        value_placeholders = "".join(VALUE_PLACEHOLDER_PATTERN.findall(text))
        for name in PLURAL_PLACEHOLDER_PATTERN.findall(text):
            assert f"{{{name}:" in value_placeholders, text


def test_tool_raises_translated_error(chinese_translator):
    layer = make_point_layer([("a", 0, 0, 0), ("a", 60, 100, 0)])

    with pytest.raises(QgsProcessingException, match=r"时区.*Nowhere.*Europe/Athens"):
        run_tool("buildtrips", layer, TIME_ZONE="Nowhere")
