"""The wrappers that `algorithms/__init__.py` puts around every public function and model method.

They read the annotations, so a function needs no code for any of this:

- Each field of a settings class, such as `StayRule`, becomes a documented keyword.
- A data frame is converted where `Tracks`, `Visits` or `Zones` are expected.
- Any other argument of the wrong class raises a `TrackMinerError`.

Calls between the core's modules import the plain functions.
"""

from __future__ import annotations

import inspect
import typing
from collections.abc import Callable
from functools import wraps
from typing import Any

from ..data.frames import is_data_frame
from ..data.settings import Settings, require_known_keywords
from ..errors import TrackMinerError
from ..modeling.base import BaseModel
from .arguments import ParameterType, require_no_data_frame
from .keywords import (
    SettingKeyword,
    apply_keywords,
    extend_docstring,
    extend_signature,
    list_keywords,
)


def wrap_public_names(namespace: dict[str, Any]) -> None:
    """Wrap each function, and the methods of each model class, in `__all__` of a module's globals."""
    for name in namespace["__all__"]:
        value = namespace[name]
        if inspect.isfunction(value):
            namespace[name] = wrap_function(value)
            namespace[name].__module__ = namespace["__name__"]  # Pickle looks a function up there.
        elif inspect.isclass(value) and issubclass(value, BaseModel):
            _wrap_model_class(value)


def wrap_function(function: Callable[..., Any], **annotations: Any) -> Callable[..., Any]:
    """Return `function` with settings as keywords, and with converted and checked arguments.

    `annotations` override those of the parameters with the same names.
    """
    signature = inspect.signature(function)
    annotations = typing.get_type_hints(function) | annotations
    parameter_types = {
        name: ParameterType.from_annotation(name, annotations.get(name, Any))
        for name in signature.parameters
    }
    keywords_by_parameter = {
        name: [item for item in keywords if item.name not in signature.parameters]
        for name, parameter_type in parameter_types.items()
        if (keywords := _list_parameter_keywords(parameter_type))
    }
    all_keywords = [keyword for items in keywords_by_parameter.values() for keyword in items]
    public_signature = extend_signature(signature, all_keywords)

    @wraps(function)
    def call_function(*arguments: Any, **keywords: Any) -> Any:
        if "frame" in signature.parameters and arguments and is_data_frame(arguments[0]):
            # `make_tracks(frame, ids="mmsi")`: its first positional parameter is `ids`.
            keywords["frame"] = arguments[0]
            arguments = arguments[1:]
        if not _has_variadic_keywords(signature):
            require_known_keywords(keywords, list(public_signature.parameters))
        values_by_parameter = {
            name: {
                keyword: value
                for keyword in items
                if (value := keywords.pop(keyword.name, None)) is not None
            }
            for name, items in keywords_by_parameter.items()
        }
        try:
            call = signature.bind(*arguments, **keywords)
        except TypeError as error:
            raise TypeError(f"{function.__qualname__}(): {error}") from None
        converted: dict[str, Any] = {}
        for name, value in call.arguments.items():
            converted[name] = parameter_types[name].convert_value(value, converted)
        for name, values in values_by_parameter.items():
            if values:
                converted[name] = _build_argument(
                    parameter_types[name], converted.get(name), values
                )
        call.arguments = converted
        return function(*call.args, **call.kwargs)

    call_function.__signature__ = public_signature  # type: ignore[attr-defined]
    call_function.__doc__ = extend_docstring(function.__doc__, all_keywords)
    return call_function


def _has_variadic_keywords(signature: inspect.Signature) -> bool:
    """Return whether `signature` accepts any keyword."""
    return any(item.kind is item.VAR_KEYWORD for item in signature.parameters.values())


def _list_parameter_keywords(parameter_type: ParameterType) -> list[SettingKeyword]:
    """Return the keywords that can replace a parameter: none unless it takes settings or a model."""
    if settings_class := parameter_type.find_subclass(Settings):
        return list_keywords(settings_class)
    if model_class := parameter_type.find_subclass(BaseModel):
        return _list_model_keywords(model_class)
    return []


def _list_model_keywords(model_class: Any) -> list[SettingKeyword]:
    """Return the keywords of the settings objects that a default model has as attributes."""
    return [
        keyword
        for value in vars(model_class()).values()
        if isinstance(value, Settings)
        for keyword in list_keywords(type(value))
        if keyword.parent_field_name is None
    ]


def _build_argument(
    parameter_type: ParameterType, argument: Any, values: dict[SettingKeyword, Any]
) -> Any:
    """Return the settings `argument` overridden by the keywords' `values`, or a model with them."""
    for keyword, value in values.items():
        require_no_data_frame(keyword.name, value)
    if settings_class := parameter_type.find_subclass(Settings):
        return apply_keywords(argument or settings_class(), values)
    if argument is not None:
        raise TrackMinerError(
            "`{argument}` cannot be passed together with a model, which has its own settings. "
            "Pass it when you create the model.",
            argument=next(iter(values)).name,
        )
    model_class = parameter_type.find_subclass(BaseModel)
    return model_class(**{keyword.name: value for keyword, value in values.items()})


def _wrap_model_class(model_class: Any) -> None:
    """Wrap the public methods of `model_class`, and list its settings in its signature and docstring."""
    for name, method in inspect.getmembers_static(model_class, inspect.isfunction):
        if name in ("fit", "update"):
            setattr(
                model_class, name, wrap_function(method, tracks=model_class.get_dataset_class())
            )
        elif name == "save" or not (name.startswith("_") or hasattr(BaseModel, name)):
            setattr(model_class, name, wrap_function(method))
    signature = inspect.signature(model_class.__init__)
    keywords = [
        item for item in _list_model_keywords(model_class) if item.name not in signature.parameters
    ]
    model_class.__init__.__signature__ = extend_signature(signature, keywords)
    model_class.__doc__ = extend_docstring(model_class.__doc__, keywords)
