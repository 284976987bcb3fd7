"""Remembering the results of functions, within limits on memory. `docs/scale.md` lists the limits."""

import threading
from collections.abc import Callable, Hashable
from functools import wraps
from typing import Any, ParamSpec, TypeVar
from weakref import WeakKeyDictionary

P = ParamSpec("P")
T = TypeVar("T")

MEGABYTE = 10**6


def remembered(count: int, megabytes: int) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """As `lru_cache`, but also bounded by the arrays in the arguments and results. The latest is always kept."""

    def decorate(function: Callable[P, T]) -> Callable[P, T]:
        entries: dict[Hashable, tuple[T, int]] = {}  # from the least recently used
        lock = threading.Lock()

        @wraps(function)
        def remembering(*arguments: P.args, **named: P.kwargs) -> T:
            key = arguments, *named.items()
            with lock:
                if key in entries:
                    entries[key] = entries.pop(key)
                    return entries[key][0]
            result = function(*arguments, **named)
            with lock:
                entries[key] = result, array_bytes((arguments, result))
                total = sum(size for _, size in entries.values())
                while len(entries) > 1 and (len(entries) > count or total > megabytes * MEGABYTE):
                    total -= entries.pop(next(iter(entries)))[1]
            return result

        return remembering

    return decorate


def while_it_lives(function: Callable[P, T]) -> Callable[P, T]:
    """Keep results for as long as something else holds the first argument. So no result may hold that argument."""
    results: WeakKeyDictionary[Any, dict[Hashable, T]] = WeakKeyDictionary()

    @wraps(function)
    def remembering(*arguments: P.args, **named: P.kwargs) -> T:
        known, key = results.setdefault(arguments[0], {}), (arguments[1:], *named.items())
        if key not in known:
            known[key] = function(*arguments, **named)
        return known[key]

    return remembering


def array_bytes(value: object) -> int:
    """Of the arrays in tuples and dataclasses, however deep, each counted once."""
    sizes, waiting = {}, [value]
    while waiting:
        each = waiting.pop()
        if isinstance(each, tuple):
            waiting += each
        elif fields := getattr(each, "__dataclass_fields__", None):
            waiting += [getattr(each, name) for name in fields]
        else:
            sizes[id(each)] = getattr(each, "nbytes", 0)
    return sum(sizes.values())
