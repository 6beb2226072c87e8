"""The library's `dataclass`, with one `__repr__` and one `__eq__` for all classes.

To compile those for each class, as the library does, would take a tenth of the time to start.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from operator import attrgetter
from typing import Any, TypeVar, dataclass_transform, overload

T = TypeVar("T")


@overload
def dataclass(cls: type[T], /) -> type[T]: ...
@overload
def dataclass(
    *, eq: bool = True, frozen: bool = False, slots: bool = False, kw_only: bool = False, init: bool = True
) -> Callable[[type[T]], type[T]]: ...
@dataclass_transform(field_specifiers=(dataclasses.field,))
def dataclass(cls: Any = None, /, *, eq: bool = True, **options: bool) -> Any:
    if cls is None:
        return lambda cls: dataclass(cls, eq=eq, **options)  # type: ignore[call-overload]
    cls.__doc__ = cls.__doc__ or cls.__name__  # Without one, the library slowly works out a signature.
    cls = dataclasses.dataclass(repr=False, eq=False, match_args=False, **options)(cls)
    cls.__repr__ = _repr
    if eq:
        values = attrgetter("__class__", *(each.name for each in dataclasses.fields(cls) if each.compare))
        cls.__eq__ = lambda self, other: type(self) is type(other) and values(self) == values(other)
        cls.__hash__ = (lambda self: hash(values(self))) if options.get("frozen") else None
    return cls


def _repr(self: Any) -> str:
    shown = (f"{each.name}={getattr(self, each.name)!r}" for each in dataclasses.fields(self))
    return f"{type(self).__name__}({', '.join(shown)})"
