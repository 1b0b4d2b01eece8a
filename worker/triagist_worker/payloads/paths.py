"""JMESPath expressions as functions.

The library walks its syntax tree for each document, which costs more than classifying it. The few
forms that most mappings consist of are turned into closures instead, and a property test holds them
to the library. Any other expression is left to it.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import reduce
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError, JMESPathTypeError
from jmespath.functions import Functions

from triagist.errors import TriagistError

Path = Callable[[Any], Any]
Node = dict[str, Any]


def compile_path(expression: str) -> Path:
    """Raises TriagistError if it is not JMESPath."""
    try:
        parsed = jmespath.compile(expression)
        _check_calls(parsed.parsed)
    except (JMESPathError, RecursionError) as error:
        raise TriagistError(f"{expression!r} is not a JMESPath expression. {error}") from None
    try:
        return _closure(parsed.parsed)
    except NotImplementedError:
        search: Path = parsed.search
        return search


def is_true(value: object) -> bool:
    """JMESPath's truth is Python's, except that zero is true."""
    return bool(value) or type(value) in (int, float)


def _check_calls(node: Node) -> None:
    """The library finds a wrong call only when it makes it, which would fail every ticket."""
    if node["type"] == "function_expression":
        with suppress(JMESPathTypeError):  # Only the name and the number of arguments are real.
            Functions().call_function(node["value"], [None] * len(node["children"]))
    for child in node["children"]:
        if isinstance(child, dict):  # Those of a slice are numbers.
            _check_calls(child)


def _closure(node: Node) -> Path:
    match node:
        case {"type": "current"}:
            return lambda value: value
        case {"type": "field", "value": name}:
            return lambda value: value.get(name) if type(value) is dict else None
        case {"type": "subexpression", "children": children}:
            return reduce(_then, map(_closure, children))
        case {"type": "or_expression", "children": children}:
            left, right = map(_closure, children)
            return lambda value: found if is_true(found := left(value)) else right(value)
        case {"type": "and_expression", "children": children}:
            left, right = map(_closure, children)
            return lambda value: right(value) if is_true(found := left(value)) else found
        case {"type": "not_expression", "children": [child]}:
            path = _closure(child)
            return lambda value: not is_true(path(value))
        case {"type": "multi_select_list", "children": children}:
            paths = list(map(_closure, children))
            return lambda value: None if value is None else [path(value) for path in paths]
        case {
            "type": "comparator",
            "value": "eq" | "ne" as test,
            "children": [child, {"type": "literal", "value": str(text)}],
        }:
            path, equal = _closure(child), test == "eq"
            return lambda value: (path(value) == text) is equal
        case {
            "type": "function_expression",
            "value": "starts_with",
            "children": [child, {"type": "literal", "value": str(text)}],
        }:
            path = _closure(child)
            return lambda value: str.startswith(path(value), text)  # Raises unless it is text.
    raise NotImplementedError


def _then(first: Path, second: Path) -> Path:
    return lambda value: second(first(value))
