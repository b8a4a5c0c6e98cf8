"""RBMs, layers and image sampling, against known answers."""

from itertools import product

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close

from skmanifoldseg._dbn.layers import Convolution, grid_patches, ring_runs, runs
from skmanifoldseg._dbn.networks import dense_network
from skmanifoldseg._dbn.noise import Noise
from skmanifoldseg._dbn.rbm import GaussianRBM
from skmanifoldseg._domain.images import ImageDomain
from skmanifoldseg._domain.pyramid import Pyramid, halve
from skmanifoldseg._frame import Frame
from skmanifoldseg._search.beam import Beam, fuse


def log_likelihood(rbm, data):
    """Sum over every hidden state; the Gaussian visible units integrate exactly."""
    weight, a, b = rbm.weight, rbm.visible_bias, rbm.hidden_bias
    states = torch.tensor(list(product([0.0, 1.0], repeat=len(b))), dtype=b.dtype)
    pulls = states @ weight
    log_z = (states @ b + pulls @ a + pulls.square().sum(1) / 2).logsumexp(0)
    joint = (data @ weight.T + b) @ states.T - (data - a).square().sum(1)[:, None] / 2
    return float(joint.logsumexp(1).mean() - log_z) - len(a) * np.log(2 * np.pi) / 2


def test_rbm_likelihood_rises_to_that_of_the_true_model():
    noise = Noise(0, torch.float64)
    truth = GaussianRBM(
        torch.tensor([[3.0, -3, 0, 3]], dtype=torch.float64), "logistic"
    )
    truth.visible_bias = -truth.weight[0] / 2
    data = (
        truth.visible_bias
        + noise.index(2, 4000, 1) * truth.weight
        + noise.normal(4000, 4)
    )
    rbm = GaussianRBM(0.01 * noise.normal(3, 4), "logistic")
    curve = [log_likelihood(rbm, data)]
    for n_steps in (30, 60, 600):
        rbm.fit(data, n_steps, noise, learning_rate=0.02)
        curve.append(log_likelihood(rbm, data))
    assert curve == sorted(curve)
    assert curve[0] + 2 < curve[-1]
    assert curve[-1] == pytest.approx(log_likelihood(truth, data), abs=0.4)


@pytest.mark.parametrize("activation", ["relu", "logistic"])
def test_pretraining_turns_filters_towards_the_data(activation):
    noise = Noise(0, torch.float32)
    axes = torch.linalg.qr(noise.normal(40, 2))[0]
    data = noise.normal(1000, 2) @ axes.T + 0.05 * noise.normal(1000, 40)

    def share_in_plane(n_steps):
        network = dense_network([40, 8, 1], activation)
        network.pretrain(data, n_steps, noise)
        weight = network.features[0].weight.detach()
        return (weight @ axes).square().sum() / weight.square().sum()

    assert share_in_plane(0) < 0.2 < 0.8 < share_in_plane(100)


def test_convolution_is_torchs_round_a_ring():
    noise = Noise(0, torch.float32)
    layer = Convolution(2, 5, grid_patches(ring_runs(7), runs(8, 4, stride=2)))
    layer.weight.data = noise.normal(5, 24)
    x = noise.normal(3, 7, 8, 2)
    ring = torch.cat([x[:, -1:], x, x[:, :1]], 1).permute(0, 3, 1, 2)
    kernel = layer.weight.view(5, 3, 4, 2).permute(0, 3, 1, 2)
    expected = torch.conv2d(ring, kernel, stride=(1, 2)).permute(0, 2, 3, 1)
    assert_close(layer(x).view(3, 7, 3, 5), expected)


@given(
    seed=st.integers(0, 1000),
    height=st.integers(100, 140),
    width=st.integers(100, 140),
    level=st.integers(0, 3),
    zoom=st.sampled_from([1, 0.5, 0.7]),
)
def test_samples_of_a_ramp_are_exact_to_sub_pixel(seed, height, width, level, zoom):
    y, x = np.mgrid[:height, :width].astype(np.uint8)
    pyramid = Pyramid.of([x, y], 1, (round(zoom * height), round(zoom * width)))
    points = Noise(seed, torch.float32).uniform(1, 1, 50, 2, low=20, high=80)
    grid = (points + 0.5) * 2 / torch.tensor([width, height]) - 1
    values = pyramid.sample(level, grid.repeat(2, 1, 1, 1))
    read = (values - pyramid._offset) / pyramid._gain
    assert_close(read[:, 0, :, 0].T, points[0, 0], atol=0.01, rtol=0)


def test_halving_even_sides_is_bilinear():
    planes = Noise(0, torch.float32).normal(2, 3, 8, 12)
    assert_close(halve(planes), torch.nn.functional.avg_pool2d(planes, 2))


@pytest.mark.parametrize("level", [0, 1, 2, 4])
def test_the_border_continues_at_every_level(level):
    image = np.zeros((64, 64))
    image[:, 32:] = 1
    grid = torch.tensor([[[[-9.0, 0], [9, -9], [9, 9]]]])
    values = Pyramid.of([image], 1, (64, 64)).sample(level, grid)
    assert_close(values.ravel(), torch.tensor([0.0, 1, 1]), atol=1e-3, rtol=0)


@pytest.fixture(scope="module")
def domain(train):
    return ImageDomain.fit(Frame(np.array([96, 96]), (33, 2)), *train)


@given(seed=st.integers(0, 1000))
def test_true_offsets_step_to_the_aim(domain, train, seed):
    truths = torch.tensor(train[1].reshape(60, 1, 66), dtype=torch.float32)
    stages = domain.rigid_stages(2, (8,), "relu", steps=True)
    for stage in [*stages, domain.contour_stage((2, 2), "relu", lines=False)]:
        aims = stage.aim(truths)
        off = stage.perturb(aims, truths.flip(0), Noise(seed, torch.float32))
        axes = stage.axes(off)
        assert_close(
            stage.step(axes, stage.offsets(axes, aims)), aims, atol=0.01, rtol=0
        )


def test_fusion_weighs_what_agrees_and_ignores_the_rest(domain, train):
    best = torch.tensor(train[1][0].ravel())
    points = torch.stack([best + 40, best, best + 0.3])[None]
    beam = Beam(
        points, torch.tensor([[0.55, 0.6, 0.3]]).log(), torch.zeros(1, 3, dtype=int)
    ).best(3)
    assert_close(fuse(domain, beam, "consensus")[0], best + 0.1, atol=1e-3, rtol=0)
