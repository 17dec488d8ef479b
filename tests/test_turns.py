"""Threads get the verdicts that each would get alone, and Ctrl-C is never lost or taken for a failure."""

import re
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
import sympy as sp
import z3
from flint import ctx
from jupyter_client.manager import start_new_kernel

from sgdlaws import calc, claim, prove
from sgdlaws.derivations.checker import Evaluator
from sgdlaws.derivations.checker.values import PRECISION
from sgdlaws.derivations.derivation import Derivation
from sgdlaws.derivations.kernel import arith, formula, procedures, time_limit
from sgdlaws.derivations.kernel.clock import check_time
from sgdlaws.derivations.kernel.procedures import decide, new_context
from sgdlaws.turns import TURN

x, y = sp.symbols("x y", real=True)
TRUE = x**2 + y**2 >= 2 * x * y

IN_THREADS = """
import gc, sys, threading, time
from concurrent.futures import ThreadPoolExecutor
import sympy as sp, z3
import sgdlaws

x = sp.Symbol("x", real=True)

def bare(c):
    from sgdlaws.derivations.kernel import KernelError, arith
    try:
        return all([arith(x**2 + 4 >= c * x, theory="real") for _ in range(10)])
    except KernelError as error:
        error.cycle = error  # so that z3's terms in its frames are left to the garbage collector
        return False

def neighbour():
    while not done.wait(0.002):
        gc.collect(0)
        z3.simplify(z3.Real("u") ** 2 + 1 > 0)

entries = [
    lambda c: sgdlaws.prove(x**2 + 4 >= c * x).status == "proved",
    lambda c: sgdlaws.calc([c * x <= x**2 + 4, ("<", x**2 + 5)]).status == "proved",
    lambda c: sgdlaws.claim("mine", x**2 + 4 >= c * x).status == "proved",
    bare,
]
done = threading.Event()
(other := threading.Thread(target=neighbour)).start()
sys.setswitchinterval(1e-4)
with ThreadPoolExecutor(8) as pool:
    found = {(c, pool.submit(entry, c)) for c in range(3, 7) for entry in entries}
done.set()
print(sorted({(c, future.result()) for c, future in found}))
"""


def test_threads_get_the_right_verdicts_from_the_first_import_on():
    done = subprocess.run([sys.executable, "-c", IN_THREADS], capture_output=True, text=True, timeout=300)
    assert (done.stdout.strip(), done.stderr, done.returncode) == (
        str([(c, c <= 4) for c in range(3, 7)]),
        "",
        0,
    )


@contextmanager
def held_elsewhere(seconds):
    """Another thread has the turn for this long, or until the block ends. Yields whether it has let go."""
    taken, ended, released = threading.Event(), threading.Event(), threading.Event()

    def hold():
        with TURN:
            taken.set()
            ended.wait(seconds)
            released.set()

    with ThreadPoolExecutor(1) as pool:
        pool.submit(hold)
        taken.wait()
        try:
            yield released
        finally:
            ended.set()


def test_a_time_limit_starts_when_the_turn_comes():
    with held_elsewhere(1) as released, time_limit(0.9):
        assert released.is_set()
        assert check_time() > 0


def test_balls_keep_their_precision_in_threads():
    def bits(n):
        return Evaluator({x: n}).enclosure(sum(sp.exp(x / k) for k in range(1, 30))).rel_accuracy_bits()

    before, interval = ctx.prec, sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            assert min(pool.map(bits, range(1, 25))) > PRECISION - 20
    finally:
        sys.setswitchinterval(interval)
    assert ctx.prec == before


@pytest.fixture
def ctrl_c():
    """Afterwards the handler is as it was, no deadline is left behind, and any thread can prove."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores the signal
    yield lambda: signal.raise_signal(signal.SIGINT)
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler
    assert check_time() == float("inf")
    assert prove(TRUE)
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(arith, TRUE, theory="real").result()


@contextmanager
def on_entering(function, action):
    def watch(frame, event, _):
        if event == "call" and frame.f_code.co_qualname == function:
            sys.setprofile(None)
            action()

    sys.setprofile(watch)
    try:
        yield
    finally:
        sys.setprofile(None)


@pytest.mark.parametrize("entry", [prove, lambda goal: calc([goal]), lambda goal: claim("mine", goal)])
@pytest.mark.parametrize(
    "place", ["AstRef.__del__", "AstRef.__init__", "ContextObj.from_param", "Solver.check", "_Turn.__exit__"]
)
def test_an_interrupt_is_raised_wherever_it_lands(entry, place, ctrl_c):
    with pytest.raises(KeyboardInterrupt), on_entering(place, ctrl_c):
        entry(TRUE)


def test_an_interrupt_that_a_proof_swallows_is_raised_and_leaves_no_verdict(ctrl_c):
    presses = [ctrl_c]

    def proof():
        with suppress(KeyboardInterrupt):
            while presses:
                presses.pop()()
        yield "result", arith(TRUE, theory="real")

    mine = claim("mine", TRUE, proof=proof)
    with pytest.raises(KeyboardInterrupt):
        bool(mine)
    assert mine.status == "proved"


def test_an_interrupt_stops_z3_in_the_middle_of_a_query(ctrl_c):
    solver = z3.Solver(ctx=(context := new_context()))
    a, b, c = z3.Ints("a b c", context)
    solver.add(a * a * a + b * b * b + c * c * c == 33)  # the least known solution has 16 digits
    with pytest.raises(KeyboardInterrupt), on_entering("interruptibly", threading.Timer(0.1, ctrl_c).start):
        decide(solver, 60)
    assert solver.reason_unknown() != "timeout"


def test_an_interrupt_as_z3_starts_is_not_forgotten(ctrl_c, monkeypatch):
    monkeypatch.setattr("sgdlaws.turns._GLANCE", 0)  # so that some stops come too soon, and some too late
    a, b, c = z3.Ints("a b c", procedures.CONTEXT)
    for _ in range(10):
        solver = z3.Solver(ctx=procedures.CONTEXT)
        solver.add(a * a * a + b * b * b + c * c * c == 33)
        with pytest.raises(KeyboardInterrupt), TURN, on_entering("interruptibly", ctrl_c):
            decide(solver, 60)
        assert solver.reason_unknown() != "timeout"
        assert z3.simplify(a + 1 > a + 2).eq(z3.BoolVal(False, a.ctx))


def test_a_query_that_starts_again_keeps_its_question_and_its_limit_on_steps(monkeypatch):
    def pigeons(count, holes, steps):
        solver = z3.SimpleSolver(context := new_context())
        seats = [[z3.FreshBool(ctx=context) for _ in range(holes)] for _ in range(count)]
        solver.add(*map(z3.Or, seats), *(z3.AtMost(*hole, 1) for hole in zip(*seats, strict=True)))
        solver.set(rlimit=steps)
        solver.check = lambda: z3.unknown  # as if the first try had timed out
        with on_entering("Solver.reset", lambda: delattr(solver, "check")):
            return decide(solver, 60)

    monkeypatch.setattr(procedures, "_BRIEF", 1e-9)
    assert [pigeons(5, 4, 0), pigeons(4, 4, 0), pigeons(5, 4, 1)] == [z3.unsat, z3.sat, z3.unknown]


def test_an_interrupt_ends_the_wait_for_a_turn(ctrl_c):
    with held_elsewhere(60) as released:
        with (
            pytest.raises(KeyboardInterrupt),
            on_entering("_Turn.__enter__", threading.Timer(0.1, ctrl_c).start),
        ):
            prove(TRUE)
        assert not released.is_set()


def test_a_programs_own_handler_decides_what_an_interrupt_does(ctrl_c):
    seen = []
    signal.signal(signal.SIGINT, lambda number, _: seen.append(number))
    with on_entering("Solver.check", ctrl_c):
        assert prove(TRUE)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    assert seen == [signal.SIGINT]


def test_jupyters_stop_button_stops_the_cell_and_the_next_one_proves():
    searching = """
from sgdlaws import prove
print("started", flush=True)
for _ in range(100):
    prove("5 a b c d f <= a^5 + b^5 + c^5 + d^5 + f^5", given="a > 0, b > 0, c > 0, d > 0, f > 0")
"""
    manager, client = start_new_kernel()
    try:
        for delay in (0.1, 0.4, 0.8):

            def press(message, delay=delay):
                if "started" in message["content"].get("text", ""):
                    time.sleep(delay)
                    manager.interrupt_kernel()

            stopped = client.execute_interactive(
                searching, timeout=120, output_hook=press, stop_on_error=False
            )
            assert stopped["content"].get("ename") == "KeyboardInterrupt"
            proving = 'assert prove("(1-x)^n <= 1/(1 + n x)", given="0 <= x <= 1, n positive integer")'
            assert client.execute_interactive(proving, timeout=120)["content"]["status"] == "ok"
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def test_a_proof_and_a_check_in_two_threads_do_not_wait_for_each_other():
    def proof():
        yield "result", arith(TRUE, theory="real")

    first, second = Derivation(proof), Derivation(proof)
    with TURN:
        (other := threading.Thread(target=first, daemon=True)).start()
        other.join(0.2)
        assert second().conclusion == formula(TRUE)
    other.join()


def test_whoever_sets_a_working_precision_takes_a_turn():
    root = Path(__file__).parents[1]
    files = [file for top in ("derivations", "sim", "src") for file in (root / top).rglob("*.py")]
    lines = [line.strip() for file in files for line in file.read_text(encoding="utf-8").splitlines()]
    setting = [line for line in lines if re.search(r"work(dps|prec)\(", line) and "`" not in line]
    assert setting
    assert [line for line in setting if not line.startswith("with TURN, ")] == []
