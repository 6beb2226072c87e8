"""The causes. Each module here is named after one, and has its function `propose`."""

from __future__ import annotations

import pkgutil
from functools import cache
from importlib import import_module

from exporter.diagnose.advice import Advice, advice_in_file
from exporter.diagnose.hypothesis import Cause


@cache
def all_causes() -> tuple[Cause, ...]:
    names = sorted(module.name for module in pkgutil.iter_modules(__path__))
    return tuple(Cause(name, import_module(f"{__name__}.{name}").propose) for name in names)


def advice_on(cause: str) -> Advice:
    """Short advice stands in the cause's module, and long advice in `../advice`."""
    return getattr(import_module(f"{__name__}.{cause}"), "ADVICE", None) or advice_in_file(cause)
