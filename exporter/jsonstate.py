"""Turn state dataclasses into JSON values and back, led by their annotations.

Defaults are left out and unknown fields are passed over, so a new field with a default keeps the format as it is.
"""

from __future__ import annotations

import dataclasses
import types
import typing
from collections.abc import Callable
from enum import EnumType
from functools import cache
from typing import Any, TypeVar

from exporter.events.fact import Fact, UnknownFact
from exporter.events.kinds import KINDS

T = TypeVar("T")
_SCALARS = (str, int, float)


def dump(value: Any, *, lazily: bool = False) -> Any:
    """With `lazily`, dataclasses stay as they are, for `json` to hand to `dump_record` one at a time."""
    if value is None or isinstance(value, _SCALARS) or (lazily and hasattr(value, "__dataclass_fields__")):
        return value
    if isinstance(value, bytes):
        return value.decode("latin-1")
    if isinstance(value, dict):
        if value and _is_plain(*next(iter(value.items()))):  # A table of open runs is too long to walk.
            return value.copy()
        return {str(dump(key)): dump(item, lazily=lazily) for key, item in value.items()}
    if isinstance(value, list) or type(value) is tuple:
        return [dump(item, lazily=lazily) for item in value]
    return dump_record(value, lazily=lazily)


def dump_record(value: Any, *, lazily: bool = True) -> dict[str, Any]:
    record: type = type(value)
    dumped = {
        name: item if isinstance(item, _SCALARS) else dump(item, lazily=lazily)
        for name, default in defaults(record).items()
        if (item := getattr(value, name)) != default
    }
    return {"kind": value.kind, **dumped} if isinstance(value, Fact) else dumped


def _is_plain(key: object, item: object) -> bool:
    """Whether `json` can write a dict with such entries as it is. All entries of a dict have one type."""
    parts = item if type(item) is tuple else (item,)
    return type(key) is str and bool(parts) and all(type(each) in (str, int, float) for each in parts)


def load(kind: type[T], data: Any) -> T:
    """Data that does not fit raises TypeError, ValueError, KeyError or AttributeError."""
    annotation: Any = kind
    return typing.cast(T, _loader(annotation)(data))


@cache
def defaults(record: Any) -> dict[str, Any]:
    """The default of each field of a dataclass or named tuple, with `dataclasses.MISSING` where there is none."""
    if not dataclasses.is_dataclass(record):
        return {name: record._field_defaults.get(name, dataclasses.MISSING) for name in record._fields}
    fields = dataclasses.fields(record)
    return {each.name: each.default_factory() if callable(each.default_factory) else each.default for each in fields}


@cache
def field_types(record: Any) -> dict[str, Any]:
    hints = typing.get_type_hints(record)
    return {name: hints[name] for name in defaults(record)}


@cache
def _loader(kind: Any) -> Callable[[Any], Any]:
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if kind is bytes:
        return lambda data: data.encode("latin-1")
    if kind in (str, int, float, bool) or isinstance(kind, EnumType):
        return typing.cast(Callable[[Any], Any], kind)
    if kind is Fact:
        return lambda data: load(KINDS.get(data["kind"], UnknownFact), data)
    if origin in (types.UnionType, typing.Union):  # The only union in use is `X | None`.
        present = _loader(arguments[0])
        return lambda data: None if data is None else present(data)
    if origin is dict:
        key, value = map(_loader, arguments)
        return lambda data: {key(name): value(item) for name, item in data.items()}
    if origin is tuple and arguments[-1] is not Ellipsis:
        members = list(map(_loader, arguments))
        return lambda data: tuple([read(item) for read, item in zip(members, data, strict=True)])
    if origin in (list, tuple):
        member = _loader(arguments[0])
        return lambda data: origin(map(member, data))
    fields = {name: _loader(hint) for name, hint in field_types(kind).items()}
    return lambda data: kind(**{name: fields[name](item) for name, item in data.items() if name in fields})
