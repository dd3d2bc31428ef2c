"""The fields of settings classes as keyword arguments: their signature, documentation and values.

A settings class is a frozen dataclass, such as `StayRule`, that holds defaults and checks.
"""

from __future__ import annotations

import inspect
import re
from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from typing import Any

from ..data.settings import Settings

_PARAMETER_ENTRY_PATTERN = re.compile(r"^([\w, ]+) : (.*(?:\n .*)*)", re.MULTILINE)
"""Matches the names, and the type with the description, of one entry in a numpy docstring."""
_LATER_SECTION_PATTERN = re.compile(r"^(?=(Returns|Raises|Examples)\n-)|\Z", re.MULTILINE)
"""Matches the position at which the section "Other Parameters" belongs."""


@dataclass(frozen=True)
class SettingKeyword:
    """A keyword argument that sets one field of a settings class."""

    name: str
    """The keyword."""
    settings_class: type[Settings]
    """The class that declares the field."""
    field_name: str
    """The field. It differs from `name` only in nested settings."""
    parent_field_name: str | None = None
    """The field of the outer settings that holds nested settings, such as `TripRule.stays`."""

    def create_parameter(self) -> inspect.Parameter:
        """Return a keyword-only parameter with the default of the field."""
        default = getattr(self.settings_class, self.field_name)
        return inspect.Parameter(self.name, inspect.Parameter.KEYWORD_ONLY, default=default)

    def format_docstring_entry(self) -> str:
        """Return the entry for the field in the docstring of its class, under the keyword's name."""
        docstring = inspect.getdoc(self.settings_class) or ""
        for names, description in _PARAMETER_ENTRY_PATTERN.findall(docstring):
            if self.field_name in names.split(", "):
                return f"{self.name} : {description}"
        return f"{self.name}\n    See `{self.settings_class.__name__}`."


def list_keywords(settings_class: Any) -> list[SettingKeyword]:
    """Return a keyword for each field of `settings_class`, and of the settings nested in it."""
    keywords = []
    for field in fields(settings_class):
        keywords.append(SettingKeyword(field.name, settings_class, field.name))
        nested_class, field_names = field.metadata.get("nested", (None, {}))
        keywords += [
            SettingKeyword(name, nested_class, field_name, field.name)
            for name, field_name in field_names.items()
        ]
    return keywords


def apply_keywords(settings: Any, values: dict[SettingKeyword, Any]) -> Any:
    """Return a copy of `settings` with the field of each keyword set to its value, and validated."""
    changes: dict[str, Any] = {}
    # Nested settings may be passed too, so their fields are set last.
    for keyword, value in sorted(values.items(), key=lambda item: bool(item[0].parent_field_name)):
        if parent_name := keyword.parent_field_name:
            value = keyword.settings_class.setting(keyword.field_name).validate_value(
                keyword.name, value
            )
            nested: Any = (
                getattr(replace(settings, **changes), parent_name) or keyword.settings_class()
            )
            changes[parent_name] = replace(nested, **{keyword.field_name: value})
        else:
            changes[keyword.field_name] = value
    return replace(settings, **changes)


def extend_signature(
    signature: inspect.Signature, keywords: Iterable[SettingKeyword]
) -> inspect.Signature:
    """Return `signature` with a keyword-only parameter for each of `keywords`."""
    parameters = [*signature.parameters.values(), *(item.create_parameter() for item in keywords)]
    return signature.replace(parameters=sorted(parameters, key=lambda parameter: parameter.kind))


def extend_docstring(docstring: str | None, keywords: Iterable[SettingKeyword]) -> str | None:
    """Return `docstring` with a section "Other Parameters" that describes `keywords`, if any."""
    entries = "\n".join(keyword.format_docstring_entry() for keyword in keywords)
    if not docstring or not entries:
        return docstring
    section = f"Other Parameters\n----------------\n{entries}\n\n"
    return _LATER_SECTION_PATTERN.sub(
        lambda _: section, inspect.cleandoc(docstring) + "\n\n", count=1
    ).rstrip()
