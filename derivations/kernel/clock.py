"""A deadline that the procedures watch, so that no proof attempt runs for ever."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_DEADLINE: ContextVar[float] = ContextVar("deadline", default=math.inf)


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    token = _DEADLINE.set(min(_DEADLINE.get(), time.monotonic() + seconds))
    try:
        yield
    finally:
        _DEADLINE.reset(token)


def check_time() -> float:
    """The seconds left. Raises `TimeoutError` when there are none."""
    if (left := _DEADLINE.get() - time.monotonic()) <= 0:
        raise TimeoutError("the time limit has passed")
    return left
