"""How a command ends: with a status and at most one line, and never with a traceback for a user's mishap."""

import errno
import io
import os
import re
import sys
import traceback
import warnings
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from typing import Any, TextIO, cast

from sgdlaws.sim.validation.errors import InputError, StabilityWarning

_REFUSED, _INTERRUPTED, _PIPE_CLOSED = 2, 130, 141
_NO_READER = (errno.EPIPE, errno.EINVAL)  # the second is what Windows gives


class _Stream:
    """Keeps a failure to write for the end, since rich and argparse each have their own way with one.

    The command goes on meanwhile, so the files that it was asked for are still written.
    """

    def __init__(self, stream: TextIO) -> None:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # a Windows pipe has no Greek letters
        self._stream = stream
        self.failure: OSError | None = None

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        # Unbuffered, Python says nothing of a write that is cut short. Only the next one fails.
        self._attempt(self._stream.writelines, (text[:-1], text[-1:]))
        return len(text)

    def flush(self) -> None:
        self._attempt(self._stream.flush)

    def _attempt(self, action: Callable[..., None], *arguments: Any) -> None:
        try:
            action(*arguments)
        except OSError as error:
            self.failure = error
            with open(os.devnull, "wb") as nowhere:  # or Python's own flush at exit would fail again
                os.dup2(nowhere.fileno(), self._stream.fileno())


def exit_status(command: Callable[[], int]) -> int:
    """Run a command. Bad input, and any file or stream that fails, give one line and the status 2."""
    with redirect_stderr(cast(TextIO, _Stream(sys.stderr or io.StringIO()))):
        try:
            return _run(command)
        except InputError as error:
            refusal = error
        except OSError as error:
            refusal = InputError(_file_of(error), error.strerror or str(error))
        except KeyboardInterrupt:
            return _INTERRUPTED
        print(f"error: {refusal}", file=sys.stderr)
        return _REFUSED


def _run(command: Callable[[], int]) -> int:
    if not sys.stdout:
        raise InputError("standard output", "cannot be written: it is closed")
    out = _Stream(sys.stdout)
    with redirect_stdout(cast(TextIO, out)), warnings.catch_warnings():
        warnings.simplefilter("once", StabilityWarning)
        warnings.showwarning = _show_warning
        try:
            status = command()
        except SystemExit:  # as after --help
            out.flush()
            if not out.failure:
                raise
        finally:
            out.flush()
    if not out.failure:
        return status
    if out.failure.errno in _NO_READER:
        return _PIPE_CLOSED
    raise InputError("standard output", f"cannot be written: {out.failure.strerror}")


def _file_of(error: OSError) -> str:
    """A failed write names no file. Ours are named where they are written, which leaves numba's."""
    if not error.filename and re.search("numba.core.caching", "".join(traceback.format_exception(error))):
        return "the cache of compiled code, which NUMBA_CACHE_DIR can move"
    return str(error.filename or "")


def _show_warning(message: Warning | str, *where: Any, **details: Any) -> None:
    print(f"warning: {message}", file=sys.stderr)
