"""Taking turns at what belongs to the whole process, and seeing that no Ctrl-C is lost meanwhile.

z3's context, the remembered proofs and the working precisions of mpmath and python-flint each serve one
thread at a time. Whoever uses one does so inside `with TURN`, and must not wait there for another thread that
needs a turn. There is one lock for all of them, so no two can be taken in opposite orders.
"""

import signal
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import ContextDecorator
from functools import cached_property
from types import FrameType
from typing import Any, TypeVar

T = TypeVar("T")
_LOCK = threading.RLock()
_GLANCE = 0.02  # seconds for which a wait goes without looking for an interrupt
# An exception in one of these is dropped, or skips a clean-up, or leaves z3's reference counts wrong.
_DELICATE_FUNCTIONS = {"__del__", "__enter__", "__exit__", "interruptibly"}
_DELICATE_PACKAGES = {"z3", "weakref", "_weakrefset"}


def _is_delicate(frame: FrameType) -> bool:
    package = frame.f_globals.get("__name__", "").partition(".")[0]
    return frame.f_code.co_name in _DELICATE_FUNCTIONS or package in _DELICATE_PACKAGES


class _Turn(threading.local, ContextDecorator):
    """A re-entrant lock. While the main thread wants it, an interrupt is kept until it has been raised."""

    interrupt: BaseException | None = None
    _depth = 0
    _handler: Any = None  # of SIGINT, outside the turn

    def __enter__(self) -> None:
        if not self._depth:
            is_main = threading.current_thread() is threading.main_thread()
            self.interrupt, self._handler = None, signal.getsignal(signal.SIGINT) if is_main else None
            if callable(self._handler):
                signal.signal(signal.SIGINT, self._note)
        self._depth += 1
        while not _LOCK.acquire(timeout=_GLANCE):
            if self.interrupt:
                self._leave(None)

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        _LOCK.release()
        self._leave(error)

    def _leave(self, error: BaseException | None) -> None:
        self._depth -= 1
        if not self._depth and callable(self._handler):
            signal.signal(signal.SIGINT, self._handler)
        if self.interrupt and self.interrupt is not error:
            raise self.interrupt

    def _note(self, number: int, frame: FrameType | None) -> None:
        try:
            self._handler(number, frame)
        except BaseException as error:
            self.interrupt = error
            if not (frame and any(_is_delicate(caller) for caller, _ in traceback.walk_stack(frame))):
                raise

    def check(self) -> None:
        """Raise an interrupt that was put off, or that something has swallowed."""
        if self.interrupt and self._depth:
            raise self.interrupt


TURN = _Turn()


def interruptibly(work: Callable[[], T], stop: Callable[[], None]) -> T:
    """Do `work`, a long foreign call, in a thread, since Python sees no signal in the middle of one."""
    outcome = Future[T]()

    def run() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)

    with TURN:
        (worker := threading.Thread(target=run)).start()
        try:
            while worker.is_alive() and not TURN.interrupt:
                worker.join(_GLANCE)
        finally:  # the turn must not pass on while the work goes on, whatever ends the wait
            while not outcome.done():
                stop()
                worker.join(_GLANCE)
    return outcome.result()


class cached_in_turn(cached_property[T]):  # noqa: N801
    """A `cached_property` whose work takes a turn. The turn comes first, as it has a lock of its own."""

    def __get__(self, instance: Any, owner: Any = None) -> T:  # type: ignore[override]
        with TURN:
            return super().__get__(instance, owner)  # type: ignore[no-any-return]
