"""Writing a text file so that an interruption loses nothing."""

import os
import tempfile
from collections.abc import Iterable
from pathlib import Path

from sgdlaws.sim.validation.errors import InputError


def write_whole(path: str | os.PathLike[str], lines: Iterable[str], option: str = "") -> None:
    """The file appears complete or not at all. A failure names the `option` that gave the path, if any."""
    target = Path(path).resolve()
    try:
        with tempfile.TemporaryDirectory(dir=target.parent) as folder:
            draft = Path(folder, "draft")
            with draft.open("w", encoding="utf-8", newline="\n") as file:
                file.writelines(f"{line}\n" for line in lines)
            draft.replace(target)
    except OSError as error:
        cause = f"cannot be written: {error.strerror}"
        raise (InputError(option, f"{path} {cause}") if option else InputError(str(path), cause)) from None
