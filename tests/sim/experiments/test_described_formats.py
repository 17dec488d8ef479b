"""Real formats in experiments: their spellings, files and sweeps, and what the theory refuses."""

import json
import pickle
import shutil
from pathlib import Path

import pytest

import sgdlaws
from sgdlaws import Experiment, Explicit, InputError, PowerLaw, Training, read_sweep, simulate, sweep
from sgdlaws.bounding.literature import published_bound
from sgdlaws.evidence import Setup, evidence_for
from sgdlaws.sim.experiments import Rounding, load, save
from sgdlaws.sim.moments import moment_path

ROOT = Path(__file__).parents[3]
BASE = Experiment(problem=PowerLaw(a=2, b=1.5, features=4, noise=1), training=Training(steps=3, lr=0.1))


def read(value, place="forward_bits"):
    return getattr(BASE.with_(**{place: value}).training, place)


@pytest.mark.parametrize(
    ("value", "spelt"),
    [
        ("Float8-E4M3FN", "float8_e4m3fn"),
        ({"format": "bf16"}, "bfloat16:stochastic"),
        ({"format": "fp4", "scale": "E8M0", "block": 32.0}, "mxfp4"),
        ("NVFP4 : Nearest", "nvfp4:nearest"),
        ("mxfp4:e8m0-up:block = 16:along=batch", "float4_e2m1fn:e8m0_up:block=16:along=batch"),
        (Rounding(format="fp4").with_(format="nvfp4"), "nvfp4"),
        ("nvfp4:tensor", "float4_e2m1fn:tensor"),
        ({"format": "4", "random_bits": 2}, "4:random_bits=2:corrected"),
        ("float16:fastest:random-bits=3", "float16:random_bits=3:fastest"),
    ],
)
def test_every_spelling_has_one_form_that_reads_back(value, spelt):
    assert isinstance(read(value), Rounding)
    assert (str(read(value)), read(spelt), hash(read(spelt))) == (spelt, read(value), hash(read(value)))


def test_a_short_name_alone_is_still_its_bits_and_results_say_so():
    named, counted = (BASE.with_(forward_bits=bits).with_(steps=4) for bits in ("fp4", 2))
    assert named == counted == counted.with_(forward_bits={"format": 2})
    assert sgdlaws.risk(named).rounding == sgdlaws.risk(counted).rounding
    assert sgdlaws.risk(counted).method.notes == ()
    for notes in (sgdlaws.risk(named).method.notes, simulate(pickle.loads(pickle.dumps(named))).notes):
        assert 'unbounded exponent. For the real format, simulate "float4_e2m1fn"' in notes[0]
    assert read("fp4", "weight_bits") == Rounding(format="float4_e2m1fn")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"forward_bits": "float8_e4m3nf"}, "did you mean float8_e4m3"),
        ({"forward_bits": "fp4:nearst"}, "forward_bits: must be a mode, a scale"),
        ({"forward_bits": "fp4:"}, "forward_bits: must be a mode, a scale"),
        ({"forward_bits": "fp4:nearest:stochastic"}, "forward_bits.mode: is given twice"),
        ({"forward_bits": {"fromat": "fp4"}}, "forward_bits.fromat: unknown key; did you mean format"),
        ({"forward_bits": {"mode": "nearest"}}, "forward_bits.format: is missing"),
        ({"forward_bits": {"format": ["fp4"]}}, "forward_bits.format: must be a number"),
        ({"forward_bits": "4:tensor"}, "forward_bits.scale: is for a format with a narrow exponent"),
        ({"forward_bits": "fp4:block=32"}, "forward_bits.block: needs a scale"),
        ({"forward_bits": "mxfp4:block=0"}, "forward_bits.block: must be at least 1"),
        ({"forward_bits": "fp4:fast"}, "forward_bits.scheme: needs random_bits"),
        ({"forward_bits": "fp4:random_bits=33"}, "random_bits: must be at most 32"),
        ({"forward_bits": "fp4:nearest:random_bits=2"}, "random_bits: is for stochastic rounding"),
        (
            {"backward_bits": [2, 2, "8:error_feedback"]},
            r"backward_bits\[2\].mode: error_feedback is for weight",
        ),
        ({"weight_bits": "mxfp4:along=batch"}, "weight_bits.along: the weights have no batch"),
        ({"weight_bits": [8]}, "weight_bits: has 1 entries"),
        ({"shared_copy": "maybe"}, "shared_copy: must be true or false"),
        (
            {"shared_copy": True, "forward_bits": 2, "backward_bits": "2:nearest"},
            "shared_copy: one copy needs",
        ),
    ],
)
def test_bad_settings_name_their_field(changes, message):
    with pytest.raises(InputError, match=message):
        BASE.with_(**changes)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (
            {"forward_bits": "float8_e4m3fn"},
            "forward_bits: the theory needs an unbounded exponent.* write 4 ",
        ),
        ({"backward_bits": [2, None, "2:nearest"]}, "backward_bits: the theory needs unbiased rounding"),
        ({"forward_bits": "3:random_bits=2"}, "forward_bits: .* so few random bits"),
        ({"weight_bits": 8}, "weight_bits: the theory keeps the weights exact"),
        (
            {"forward_bits": 2, "backward_bits": 2, "shared_copy": True},
            "shared_copy: .* two independent copies",
        ),
    ],
)
def test_the_theory_refuses_what_it_does_not_cover(changes, message):
    for use in (
        sgdlaws.risk,
        sgdlaws.bounds,
        sgdlaws.learning_curve,
        moment_path,
        lambda experiment: sgdlaws.risk(experiment, method="collocation"),
        lambda experiment: evidence_for("second-moment", Setup(experiment, 200)),
        lambda experiment: evidence_for("second-moment", Setup(experiment, 200), assume=False),
    ):
        with pytest.raises(InputError, match=message) as refusal:
            use(BASE.with_(**changes))
        assert "use simulate or compare" in str(refusal.value)
    with pytest.raises(InputError):
        published_bound("zou-2.1", BASE.with_(output="uniform", **changes))


SCHEDULED = Experiment(
    problem=Explicit(covariance=[[1, 0.1], [0.1, 1 / 3]], optimum=[1e-300, -2], noise=0),
    training=Training(
        steps=3,
        lr={"schedule": "cosine", "peak": 0.1},
        forward_bits=["fp4", None, "float16:stochastic"],
        weight_bits={
            "schedule": "piecewise",
            "values": ["exact", {"format": "nvfp4", "block": 2}],
            "at": [1],
        },
    ),
)


@pytest.mark.parametrize(
    "experiment",
    [
        SCHEDULED,
        BASE.with_(steps=10**40, forward_bits="mxfp4", backward_bits="mxfp4", shared_copy=True),
        *map(load, sorted(ROOT.glob("examples/real/*.toml"))),
        *map(load, sorted(ROOT.glob("examples/*.toml"))),
    ],
)
def test_an_experiment_survives_a_file_and_json(experiment, tmp_path):
    save(experiment, tmp_path / "saved.toml")
    assert load(tmp_path / "saved.toml") == experiment
    assert Experiment(**json.loads(json.dumps(experiment.model_dump(mode="json")))) == experiment


def test_a_file_that_cannot_be_written_leaves_nothing(tmp_path):
    (tmp_path / "folder").mkdir()
    for target in ("folder", "missing/saved.toml"):
        with pytest.raises(InputError, match="cannot be written"):
            save(BASE, tmp_path / target)
    assert [path.name for path in tmp_path.iterdir()] == ["folder"]


def test_a_sweep_adds_rows_of_version_2_to_a_file_of_version_1(tmp_path):
    file, stored = tmp_path / "sweep.csv", ROOT / "tests" / "reference" / "sweep-1.csv"
    shutil.copy(stored, file)
    grid = {
        "forward_bits": [2, "2:nearest", ["mxfp4", None, 3]],
        "weight_bits": [None, 8, "bf16:error_feedback"],
    }
    table = sweep(BASE, grid, file, runs=4)
    assert read_sweep(file).rows == read_sweep(stored).rows + table.rows
    assert table.column("weight_bits")[:3] == [None, 8, "bfloat16:error_feedback"]
    assert table.column("forward_bits")[::3] == [2, "2:nearest", '["mxfp4",null,3]']
    assert table.rows[1]["lag_mean"] == simulate(BASE.with_(forward_bits=2, weight_bits=8), runs=4).lag.mean
    content = file.read_text(encoding="utf-8")
    assert [line[14] for line in content.splitlines()[1:]] == ["1"] * 5 + ["2"] * 8
    assert sweep(BASE, grid, file, runs=4) == table
    assert (file.read_text(encoding="utf-8"), list(tmp_path.glob("*.bak"))) == (content, [])
    file.write_text(content.replace("bfloat16:error_feedback", "bfloat16:nearest"), encoding="utf-8")
    with pytest.raises(InputError, match="its values are not those that were written"):
        read_sweep(file)


def test_a_users_column_is_not_taken_for_a_new_one(tmp_path):
    file = tmp_path / "sweep.csv"
    sweep(BASE, {"steps": [2]}, file, runs=2)
    header, row = file.read_text(encoding="utf-8").splitlines()
    file.write_text(f"{header},lag_mean\n{row},mine\n", encoding="utf-8")
    with pytest.raises(InputError, match="a column of your own named lag_mean"):
        sweep(BASE, {"weight_bits": [8]}, file, runs=2)
    assert read_sweep(file).column("lag_mean") == ["mine"]


def test_a_sweep_can_switch_a_shared_copy_off():
    shared = BASE.with_(forward_bits=1, backward_bits=1, shared_copy=True)
    table = sweep(shared, [{}, {"shared_copy": False}], runs=2)
    assert table.column("shared_copy") == [True, False]
    assert [mean is None for mean in table.column("added_mean")] == [False, True]
