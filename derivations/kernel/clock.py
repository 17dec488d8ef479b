"""A deadline that the procedures watch, so that no proof attempt runs for ever."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from sgdlaws.turns import TURN

_DEADLINE: ContextVar[float] = ContextVar("deadline", default=math.inf)


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    with TURN:  # first, so that no time is spent in waiting for another thread
        token = _DEADLINE.set(min(_DEADLINE.get(), time.monotonic() + seconds))
        try:
            yield
        finally:
            _DEADLINE.reset(token)


def check_time() -> float:
    """The seconds left. Raises `TimeoutError` when there are none."""
    TURN.check()
    if (left := _DEADLINE.get() - time.monotonic()) <= 0:
        raise TimeoutError("the time limit has passed")
    return left
