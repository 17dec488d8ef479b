"""Settings for the tests and the notebooks alike."""

import gc
import os
from importlib.util import find_spec
from pathlib import Path

import pytest
from hypothesis import settings

# xdist already runs a process a core. Its workers and the notebooks' kernels inherit these.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
    os.environ.setdefault(variable, "1")

# A worker keeps millions of theorems, and by default Python would search them for garbage over and over.
gc.set_threshold(50_000, 20, 100)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

NEURAL_TESTS = Path(__file__).parent / "tests" / "neural"
MISSING = [name for name in ("torch", "mlxtend") if find_spec(name) is None]
WHY_SKIPPED = f'needs the torch extra, for {" and ".join(MISSING)}: pip install ".[torch]"'


class SkippedModule(pytest.Module):
    """Never imported, since its imports would fail."""

    def collect(self):
        pytest.skip(WHY_SKIPPED)


def pytest_pycollect_makemodule(module_path, parent):
    if MISSING and module_path.parent == NEURAL_TESTS:
        return SkippedModule.from_parent(parent, path=module_path)
    return None


def pytest_collection_modifyitems(items):
    for item in items:
        if MISSING and item.path.name.endswith("-neural-networks.ipynb"):
            item.add_marker(pytest.mark.skip(reason=WHY_SKIPPED))


def pytest_terminal_summary(terminalreporter):
    """pytest gives the reason for a skip only when asked."""
    if any(WHY_SKIPPED in str(report.longrepr) for report in terminalreporter.stats.get("skipped", [])):
        terminalreporter.write_line(f"Skipped what concerns neural networks, which {WHY_SKIPPED}")
