"""Conversion of function signatures to JSON values, for comparison with those of a release."""

import inspect

from trackminer import algorithms as tm


def format_default(value):
    """Return the default `value` of a parameter as text, or None if the parameter is required."""
    if value is inspect.Parameter.empty:
        return None
    if value is tm.EARTH:
        return "EARTH"
    return "<function>" if inspect.isfunction(value) else repr(value)


def describe_parameters(function):
    """Return `[name, kind, default]` for each parameter of `function`, in order.

    Callers cannot use the name of a variadic parameter, so it is replaced by its prefix.
    """
    prefixes = {inspect.Parameter.VAR_POSITIONAL: "*", inspect.Parameter.VAR_KEYWORD: "**"}
    return [
        [
            prefixes.get(parameter.kind, parameter.name),
            parameter.kind.name,
            "<empty>" if parameter.kind in prefixes else format_default(parameter.default),
        ]
        for parameter in inspect.signature(function).parameters.values()
    ]
