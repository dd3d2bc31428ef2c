"""Installation of the Qt translation catalog.

This module must also run on Python 3.9, because `unsupported_python` imports it.
"""

from __future__ import annotations

from pathlib import Path

from qgis.core import QgsApplication
from qgis.PyQt.QtCore import QCoreApplication, QTranslator

_CHINESE_CATALOG_PATH = Path(__file__).resolve().parents[1] / "i18n" / "trackminer_zh_CN.qm"


def install_translation(translator: QTranslator) -> None:
    """Load the catalog for QGIS's locale into `translator` and install it, if there is one."""
    if _is_simplified_chinese_locale() and translator.load(str(_CHINESE_CATALOG_PATH)):
        QCoreApplication.installTranslator(translator)


def _is_simplified_chinese_locale() -> bool:
    """Return whether the user interface language of QGIS is Simplified Chinese."""
    # `translation()` also reflects the --lang option, but only QGIS Desktop sets it.
    locale = QgsApplication.instance().translation() or QgsApplication.locale()
    is_traditional = any(subtag in locale for subtag in ("Hant", "TW", "HK", "MO"))
    return locale.startswith("zh") and not is_traditional
