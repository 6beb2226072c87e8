"""The base of all facts. A fact is what a message means, as a frozen record with named fields."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import FrozenInstanceError, field, fields, replace
from functools import cached_property, lru_cache
from typing import Any, ClassVar, TypeVar, cast, dataclass_transform

from exporter.records import dataclass

T = TypeVar("T")
F = TypeVar("F", bound="Fact")


def parsed(default: T, parse: Callable[[bytes], T] | None = None, *, varies: bool = False) -> T:
    """Declare a field that a rule's pattern fills through the group of the same name.

    `parse` replaces the conversion by the field's type. A field that `varies`, as a pid does, is left out when facts
    are compared for likeness.
    """
    return field(default=default, metadata={"parse": parse, "varies": varies})


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
class Fact:
    """Each subclass is a frozen dataclass. Every field needs a default, so that a checkpoint from before it opens.

    All share the methods here, since to generate them for each class would take a sixth of the time to start.
    """

    # The name of this kind of fact in rules and checkpoints, which never changes once it is released.
    kind: ClassVar[str]
    # A routine fact comes all the time in a healthy pool, and no report quotes its line.
    routine: ClassVar[bool] = False
    # A fact that explains is no failure, but the journal keeps it to say why one happened.
    explains: ClassVar[bool] = False
    _defaults: ClassVar[dict[str, Any]] = {}
    __dataclass_fields__: ClassVar[dict[str, Any]]

    def __init_subclass__(cls) -> None:
        dataclass(init=False, eq=False)(cls)
        cls._defaults = {each.name: each.default for each in fields(cls)}

    def __init__(self, *values: object, **named: object) -> None:
        given, defaults = vars(self), self._defaults
        given.update(defaults)
        given.update(zip(defaults, values, strict=False), **named)
        if len(given) > len(defaults) or len(values) > len(defaults):
            raise TypeError(f"{type(self).__name__} has only the fields {', '.join(defaults)}")

    def __setattr__(self, name: str, value: object) -> None:
        raise FrozenInstanceError(f"a fact's {name} cannot be changed")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Fact) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._identity[1:]

    @cached_property
    def _identity(self) -> tuple[Any, ...]:
        return type(self), *map(vars(self).__getitem__, self._defaults)

    @cached_property
    def likeness(self) -> tuple[Any, ...]:
        """Facts with equal likeness tell of the same sort of thing happening again."""
        return self.kind, *(getattr(self, each.name) for each in fields(self) if not each.metadata.get("varies"))


class UnknownFact(Fact):
    """A checkpoint from a later release can hold kinds that this one does not know. Nothing acts on them."""

    kind = "unknown"


def variant(fact: F, **values: object) -> F:
    """The fact with other values in some fields. Equal results are one object, which works out its labels once."""
    return cast(F, _shared(fact, **values))


_shared = lru_cache(maxsize=512)(replace)
