"""The whole study, saved after each seed of each network so that it can resume."""

import os
from collections.abc import Callable, Mapping
from importlib.metadata import version
from pathlib import Path

import torch
from filelock import FileLock, Timeout
from joblib import delayed

from sgdlaws.neural.study.data import held_out
from sgdlaws.neural.study.design import SEEDS, SETTINGS, Setting
from sgdlaws.neural.study.table import Results, Row, read_results, write_results
from sgdlaws.neural.study.training import run_seed
from sgdlaws.sim.simulators.workers import parallel
from sgdlaws.sim.storage import legal_name, require_writable
from sgdlaws.sim.validation.errors import InputError
from sgdlaws.sim.validation.fields import checked, whole


def run_study(
    out: str | os.PathLike[str],
    settings: Mapping[str, Setting] = SETTINGS,
    seeds: int = SEEDS,
    workers: int = 1,
    progress: Callable[[float], None] = lambda fraction: None,
) -> Results:
    """Run the seeds that the file `out` lacks, on `workers` processes, and return all that it then holds."""
    seeds, workers = checked("seeds", whole(2, 10_000), seeds), checked("workers", whole(1, 256), workers)
    require_writable(Path(out))
    path = Path(out).resolve()
    try:
        with FileLock(path.with_name(legal_name(f".{path.name}", ".lock")), timeout=0):
            _fill(path, dict(settings), seeds, workers, progress)
    except Timeout:
        raise InputError(str(out), "another study is writing to it") from None
    except OSError as error:
        raise InputError(str(out), f"cannot be written: {error.strerror}") from None
    return read_results(path)


def _fill(
    path: Path, settings: dict[str, Setting], seeds: int, workers: int, progress: Callable[[float], None]
) -> None:
    versions = {"torch": version("torch"), "numpy": version("numpy")}
    results = read_results(path) if path.exists() else Results(settings, versions, [])
    if results.settings != settings:
        raise InputError(str(path), "was made with other settings; name a new file")
    done = {(row.network, row.seed) for row in results.rows}
    due = [(network, seed) for seed in range(seeds) for network in settings if (network, seed) not in done]
    if not due:
        return
    if results.versions != versions:
        made_with = " and ".join(f"{name} {number}" for name, number in results.versions.items())
        raise InputError(str(path), f"was begun with {made_with}; name a new file")
    held_out()  # so that missing data is refused before any work starts
    write_results(results, path)
    work = (delayed(_on_one_thread)(network, settings[network], seed) for network, seed in due)
    for count, rows in enumerate(parallel(workers, batch_size=1, return_as="generator_unordered")(work), 1):
        results.rows.extend(rows)
        results.rows.sort(key=lambda row: (list(settings).index(row.network), row.seed))
        write_results(results, path)
        progress(count / len(due))


def _on_one_thread(network: str, setting: Setting, seed: int) -> list[Row]:
    """The order of a float32 sum depends on the number of threads, and the table should not."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        return run_seed(network, setting, seed)
    finally:
        torch.set_num_threads(threads)
