"""One layer: what it rounds, and that it is otherwise nn.Linear."""

import copy
import io

import pytest
import torch
from torch import nn
from torch.utils.checkpoint import checkpoint

from sgdlaws import InputError, round_to
from sgdlaws.neural import Recipe, RoundedLinear, Rounding, convert, set_step

DTYPES = [torch.float32, torch.float64, torch.bfloat16, torch.float16]
ALL_PASSES = Recipe(forward=2, backward=2, gradient=2)


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


def outcome(layer, x, upstream=None, call=lambda layer, x: layer(x)):
    """The output, then the gradients of the input, the weight and any bias."""
    x = x.detach().requires_grad_()
    y = call(layer, x)
    upstream = torch.linspace(-1, 2, y.numel()).reshape(y.shape).to(y) if upstream is None else upstream
    return [y, *torch.autograd.grad(y, [x, *layer.parameters()], upstream)]


def same(ours, theirs):
    return all(a.dtype == b.dtype and torch.equal(a, b) for a, b in zip(ours, theirs, strict=True))


def nearest(x, bits):
    return torch.from_numpy(round_to(x.double().numpy(), bits, "nearest")).to(x)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shape", [(5,), (7, 5), (2, 3, 4, 5), (0, 5)])
@pytest.mark.parametrize("bias", [True, False])
def test_with_rounding_off_it_is_nn_linear_bit_for_bit(dtype, shape, bias):
    plain, ours = nn.Linear(5, 3, bias, dtype=dtype), RoundedLinear(5, 3, bias, dtype=dtype)
    ours.load_state_dict(plain.state_dict())
    x = torch.randn(shape, dtype=dtype)
    assert same(outcome(ours, x), outcome(plain, x))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shape", [(5,), (7, 5), (2, 3, 4, 5), (0, 5)])
def test_each_pass_rounds_what_it_should_and_nothing_else(dtype, shape):
    passes = {
        name: Rounding(format=p, mode="nearest")
        for name, p in (("forward", 1), ("backward", 2), ("gradient", 3))
    }
    layer = RoundedLinear(5, 3, dtype=dtype, recipe=Recipe(**passes))
    x = torch.randn(shape[::-1], dtype=dtype).permute(*range(len(shape))[::-1])  # not contiguous
    upstream = torch.randn(*shape[:-1], 3, dtype=dtype)
    weight, bias, rounded = layer.weight.detach(), layer.bias.detach(), nearest(upstream, 3)
    wanted = [
        nn.functional.linear(nearest(x, 1).contiguous(), weight, bias),
        rounded @ weight,
        rounded.reshape(-1, 3).T @ nearest(x, 2).reshape(-1, 5),
        upstream.reshape(-1, 3).sum(0),
    ]
    torch.testing.assert_close(outcome(layer, x, upstream), wanted)


@pytest.mark.parametrize("seed", [None, 0])
def test_the_two_copies_are_unbiased_and_independent(seed):
    layer = RoundedLinear(100, 100, bias=False, recipe=Recipe(forward=1, backward=1), seed=seed)
    nn.init.eye_(layer.weight)
    forward, _, backward = outcome(layer, torch.full((100, 100), 1.25), torch.eye(100))
    errors = torch.stack([forward.detach().flatten(), backward.flatten()]) - 1.25
    assert set(errors.unique().tolist()) == {-0.25, 0.75}
    assert errors.mean(1).abs().max() < 4 * (0.25 * 0.75 / 10**4) ** 0.5
    assert torch.corrcoef(errors)[0, 1].abs() < 4 / 100


def copies_of(x, recipe):
    """What the forward and the backward pass use in place of a square matrix."""
    layer = RoundedLinear(len(x), len(x), bias=False, recipe=recipe, seed=0)
    nn.init.eye_(layer.weight)
    forward, _, backward = outcome(layer, x, torch.eye(len(x)))
    return forward.detach(), backward


@pytest.mark.parametrize(
    ("spelling", "wanted"),
    [
        ("2", [[48, 16], [0.75, 0.25]]),
        ("fp4", [[6, 6], [0.5, 0]]),
        ("fp4:tensor", [[48, 16], [0, 0]]),
        ("fp4:e8m0:block=2", [[48, 16], [0.75, 0.25]]),
        ("fp4:e8m0:block=2:along=batch", [[48, 16], [0, 0]]),
    ],
)
def test_a_named_format_has_its_range_and_its_scale(spelling, wanted):
    recipe = Recipe(forward=f"{spelling}:nearest", backward=f"{spelling}:nearest")
    copies = copies_of(torch.tensor([[48, 17], [0.7, 0.23]]), recipe)
    assert [each.tolist() for each in copies] == [wanted, wanted]


def test_scaled_copies_are_unbiased_and_independent():
    x = torch.full((100, 100), 1100.0)  # 4.3 times its block's scale of 256, so between 4 and 6
    errors = torch.stack(copies_of(x, Recipe(forward="mxfp4", backward="mxfp4"))).flatten(1) - 1100
    assert set(errors.unique().tolist()) == {-76, 436}
    assert errors.mean(1).abs().max() < 4 * (76 * 436 / 10**4) ** 0.5
    assert torch.corrcoef(errors)[0, 1].abs() < 4 / 100


@pytest.mark.parametrize("format", [2, "e4m3", "e4m3:tensor", "mxfp4", "nvfp4"])
def test_zeros_infinities_and_nans_come_through(format):
    layer = RoundedLinear(1, 1, bias=False, recipe=Recipe(forward=format))
    nn.init.ones_(layer.weight)
    x = torch.tensor([[0], [torch.inf], [-torch.inf], [torch.nan]])
    torch.testing.assert_close(layer(x), x, equal_nan=True)


def test_autocast_gives_the_dtypes_of_nn_linear():
    def under_autocast(layer, x):
        with torch.autocast("cpu", torch.bfloat16):
            return layer(x)

    plain, x, two_bits = nn.Linear(5, 3), torch.randn(4, 5), "2:nearest"
    ours = convert(copy.deepcopy(plain), Recipe(forward=two_bits, backward=two_bits))
    wanted = outcome(plain, nearest(x, 2), call=under_autocast)
    assert wanted[0].dtype == torch.bfloat16
    torch.testing.assert_close(outcome(ours, x, call=under_autocast), wanted)


def test_eval_is_exact_unless_asked_and_no_grad_changes_nothing():
    plain, x = nn.Linear(5, 3), torch.randn(4, 5)
    assert same(outcome(convert(copy.deepcopy(plain), ALL_PASSES).eval(), x), outcome(plain, x))
    served = convert(copy.deepcopy(plain), Recipe(forward="2:nearest", in_eval=True))
    for context in (torch.no_grad, torch.inference_mode):
        for training in (True, False):
            with context():
                assert torch.equal(served.train(training)(x), plain(nearest(x, 2)))


def test_the_output_can_be_changed_in_place_and_the_weight_frozen():
    layer = RoundedLinear(5, 3, recipe=ALL_PASSES)
    layer.weight.requires_grad_(False)
    layer(torch.randn(2, 4, 5)).relu_().sum().backward()
    assert layer.weight.grad is None
    assert layer.bias.grad.any()


def test_a_seed_gives_streams_of_its_own():
    plain, x = nn.Linear(9, 3), torch.randn(8, 9)
    state = torch.get_rng_state()
    first, again, other = (convert(copy.deepcopy(plain), ALL_PASSES, seed=seed) for seed in (1, 1, 2))
    drawn = outcome(first, x)
    assert same(drawn, outcome(again, x))
    assert not same(drawn, outcome(other, x))
    assert not same(drawn, outcome(first, x))
    assert torch.equal(state, torch.get_rng_state())
    forward_only = convert(copy.deepcopy(plain), Recipe(forward=2), seed=1)
    outcome(forward_only, x)
    assert torch.equal(forward_only(x), again(x))


def test_with_no_seed_it_follows_torch_and_can_be_checkpointed():
    def checkpointed(layer, x):
        return checkpoint(lambda x: layer(x).square(), x, use_reentrant=False)

    layer, x = RoundedLinear(9, 3, recipe=ALL_PASSES), torch.randn(8, 9)
    torch.manual_seed(1)
    direct = outcome(layer, x, call=lambda layer, x: layer(x).square())
    torch.manual_seed(1)
    assert same(direct, outcome(layer, x, call=checkpointed))
    with pytest.raises(InputError, match="seed: checkpointing"):
        outcome(convert(layer, ALL_PASSES, seed=0), x, call=checkpointed)


def test_a_copy_or_a_pickle_carries_on_where_the_layer_was():
    layer, x = (
        RoundedLinear(9, 3, recipe=Recipe(forward={0: None, 5: 2}, backward=3), seed=0),
        torch.randn(8, 9),
    )
    set_step(layer, 5)
    outcome(layer, x)
    torch.save(layer, file := io.BytesIO())
    copies = [copy.deepcopy(layer), torch.load(io.BytesIO(file.getvalue()), weights_only=False)]
    wanted = outcome(layer, x)
    assert all(same(outcome(each, x), wanted) for each in copies)


@pytest.mark.parametrize("schedule", [{3: 4, 0: 1, 5: None}, lambda t: 1 if t < 3 else 4 if t < 5 else None])
def test_a_schedule_is_followed_and_needs_the_step(schedule):
    layer, x = RoundedLinear(1, 1, bias=False, recipe=Recipe(forward=schedule)), torch.full((200, 1), 1.3)
    nn.init.ones_(layer.weight)
    with pytest.raises(InputError, match=r"forward: follows a schedule.*set_step"):
        layer(x)
    for step, values in {0: [1, 2], 2: [1, 2], 3: [1.25, 1.375], 5: [1.3], 10**9: [1.3]}.items():
        set_step(layer, step)
        assert layer(x).unique().tolist() == pytest.approx(values)


def test_a_second_derivative_is_refused():
    x = torch.randn(2, 5, requires_grad=True)
    with pytest.raises(InputError, match="create_graph"):
        torch.autograd.grad(RoundedLinear(5, 3, recipe=ALL_PASSES)(x).sum(), x, create_graph=True)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Recipe(forward=0), "forward: must be at least 1"),
        (lambda: Recipe(backward="e4m4"), "backward: must be a number of bits"),
        (lambda: Recipe(gradient={5: 4}), "gradient: a schedule must say what happens from step 0"),
        (lambda: Recipe(forward={0: 4, 0.5: 2}), "forward.step: must be a whole number"),
        (lambda: Recipe(forward=lambda step: -1).at(7), r"forward\[7\]: must be"),
        (lambda: Recipe(in_eval="no"), "in_eval"),
        (lambda: Recipe(forward="4:error_feedback"), "forward.mode"),
        (lambda: RoundedLinear(2, 2, recipe=ALL_PASSES)(torch.ones(2).cfloat()), "input: must be"),
        (lambda: RoundedLinear(2, 2, recipe=4), "recipe: must be a Recipe"),
        (lambda: RoundedLinear(2, 2, seed=-1), "seed"),
        (lambda: set_step(RoundedLinear(2, 2), -1), "step"),
        (lambda: set_step(nn.Linear(2, 2), 0), "model: has no rounded layer"),
    ],
)
def test_bad_input_names_its_field(make, message):
    with pytest.raises(InputError, match=message):
        make()


@pytest.mark.parametrize("reentrant", [False, True])
def test_a_checkpoint_replays_the_same_draws(reentrant):
    model = convert(nn.Sequential(nn.Linear(8, 64), nn.Dropout(0.5)), Recipe(forward=3, backward=3))
    y = checkpoint(model, torch.randn(1, 8, requires_grad=True), use_reentrant=reentrant)
    y.sum().backward()
    assert torch.equal(model[0].bias.grad, 2.0 * (y[0] != 0))


def identity(forward, width=1, dtype=torch.float32):
    layer = RoundedLinear(width, width, bias=False, dtype=dtype, recipe=Recipe(forward=forward))
    nn.init.eye_(layer.weight)
    return layer


@pytest.mark.parametrize("bits", [8, 10, "fp16"])
def test_autocast_keeps_the_rounding_unbiased(bits):
    with torch.autocast("cpu", dtype=torch.bfloat16):
        y = identity(bits)(torch.full((10**5, 1), 1.002)).double()
    assert abs(y.mean() - 1.002) < 5 * y.std() / len(y) ** 0.5


@pytest.mark.parametrize("forward", ["mxfp8:e8m0_up", 2, "bfloat16"])
def test_a_finite_value_stays_finite(forward):
    x = torch.full((2000, 1), 65500.0, dtype=torch.float16)
    assert identity(forward, dtype=x.dtype)(x).isfinite().all()


def test_nvfp4_clips_as_the_manual_says():
    x = torch.tensor([[1.0] * 16, [0.6] * 16])
    assert identity("nvfp4", 16)(x)[1].tolist() == pytest.approx([0.571] * 16, abs=5e-4)


def test_a_replica_of_attention_uses_its_own_weights():
    layer = copy.deepcopy(convert(nn.MultiheadAttention(4, 1), Recipe(forward=24)))
    replica, x = layer._replicate_for_data_parallel(), torch.randn(2, 4)
    replica._parameters = {key: None if p is None else 0 * p for key, p in layer._parameters.items()}
    assert not replica(x, x, x)[0].any()
    assert layer(x, x, x)[0].any()
