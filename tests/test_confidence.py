"""Whether a model knows when it is wrong."""

import pickle
import warnings

import numpy as np
import pytest
import shapely
import sklearn
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

import skmanifoldseg as sms
from skmanifoldseg._calibration import Calibration, _fit_odds
from skmanifoldseg._dbn.noise import Noise
from skmanifoldseg._domain.pyramid import Pyramid
from skmanifoldseg._domain.scene import describe_scene
from skmanifoldseg._domain.tables import TableDomain
from skmanifoldseg._search.samples import Sampler
from skmanifoldseg._search.training import Trainer, TrainingSet
from skmanifoldseg._trial import Trial


@pytest.fixture(scope="module")
def foreign():
    rng = np.random.default_rng(0)
    leaves = sms.datasets.make_leaves(6, image_size=96, random_state=0)[0]
    flat = [np.full((96, 96), value) for value in (0, 200)]
    return [*flat, *rng.uniform(size=(6, 96, 96)), *leaves[..., 0]]


@pytest.fixture(scope="module")
def poor(quick, train):
    return quick().fit(*train)


def test_the_object_is_found_and_other_things_are_not(model, held_out, foreign):
    own, other = sms.segment(model, held_out[0]), sms.segment(model, foreign)
    assert own.found.all()
    assert 0.8 < own.confidence.mean() <= 1
    assert not other.found.any()
    assert 0 <= other.confidence.min() <= other.confidence.max() < 0.5


def test_predict_warns_once_and_names_the_rows(model, held_out, foreign):
    images = [held_out[0][0], foreign[0], held_out[0][1], foreign[2]]
    with pytest.warns(sms.ObjectNotFoundWarning, match="rows 1, 3;") as caught:
        assert model.predict(images).shape == (4, 33, 2)
    (warning,) = caught
    assert pickle.loads(pickle.dumps(warning.message)).rows == [1, 3]


@given(value=st.floats(-1e6, 1e6), side=st.integers(8, 400))
def test_even_a_poor_model_finds_nothing_in_a_blank(poor, value, side):
    images = [np.full((side, 50), value), np.full((50, side), abs(value) % 256, "u1")]
    result = sms.segment(poor, images)
    assert not result.found.any()
    assert not result.confidence.any()


def test_each_call_of_a_loop_warns(model, foreign):
    with warnings.catch_warnings(record=True, action="default") as caught:
        for _ in range(3):
            model.predict(foreign[:1])
    assert [warning.category for warning in caught] == [sms.ObjectNotFoundWarning] * 3


def test_a_strange_object_is_found_only_in_a_familiar_picture(model, held_out, foreign):
    step = model["contour"]
    data = step._domain.load([*held_out[0][:4], *foreign[-4:]], "cpu")

    def found(beyond):
        findings = {
            "strangeness": torch.full((8,), step._calibration.limit + beyond),
            "evidence": torch.zeros(8, 4),
            "errors": torch.ones(8, 33),
        }
        return step._calibration.judge(data, findings)["found"].tolist()

    assert found(-0.5) == [True] * 8
    assert found(3) == [True] * 4 + [False] * 4
    assert found(10) == [False] * 8


def test_a_few_hard_cases_do_not_loosen_the_limit(train):
    truths, real = train[1].reshape(60, -1), np.arange(60) < 50

    def limit(strangeness):
        findings = {
            "guess": truths,
            "strangeness": strangeness,
            "evidence": strangeness[:, None],
            "errors": np.ones((60, 33)),
        }
        return Calibration.fit(findings, truths, real, torch.eye(3)).limit

    usual = np.linspace(-3, 3, 60)
    assert limit(usual + 20 * (np.arange(60) >= 40)) == limit(usual)
    assert limit(usual + 1) == pytest.approx(limit(usual) + 1)


@given(
    seed=st.integers(0, 1000),
    shape=st.tuples(st.sampled_from([1, 3]), st.integers(8, 90), st.integers(8, 90)),
    gain=st.floats(0.01, 100),
)
def test_a_scene_does_not_depend_on_the_range_of_values(seed, shape, gain):
    images = torch.rand(2, *shape, generator=torch.Generator().manual_seed(seed))
    scene, scaled = (describe_scene(Pyramid(x)) for x in (images, gain * (images + 1)))
    assert scene.shape == (2, 12 * shape[0])
    torch.testing.assert_close(scaled, scene, atol=0.02, rtol=0)


@pytest.mark.filterwarnings("error")
def test_only_predict_warns_and_only_of_misses(model, held_out, foreign):
    model.predict(held_out[0])
    assert model.score(foreign[:2], held_out[1][:2]) < 0.8


def test_two_deviations_cover_the_border_at_any_resolution(model, held_out):
    for zoom in (1, 3):
        result = sms.segment(model, held_out[0].repeat(zoom, 1).repeat(zoom, 2))
        borders = shapely.linearrings((held_out[1] + 0.5) * zoom - 0.5)
        errors = shapely.distance(shapely.points(result.contours), borders[:, None])
        assert 0.85 < np.mean(errors < 2 * result.point_std) < 0.995


@given(seed=st.integers(0, 1000), n_groups=st.integers(2, 30))
def test_a_trial_holds_out_whole_groups_and_never_all(seed, n_groups):
    groups = np.random.default_rng(seed).permutation(np.arange(60) % n_groups)
    trial = Trial.draw(60, groups, 0.2, Noise(seed, torch.float32))
    assert 0 < trial.held_out.sum() < 60
    assert not set(groups[trial.held_out]) & set(groups[~trial.held_out])
    assert sorted(trial.rows) == np.flatnonzero(trial.held_out).tolist()


@pytest.mark.parametrize("routing", [False, True])
def test_groups_reach_the_detector(quick, train, routing):
    name = "groups" if routing else "rigid__groups"
    groups = np.arange(60) // 10
    with sklearn.config_context(enable_metadata_routing=routing):
        state = quick()[:3].fit_transform(*train, **{name: groups})
        assert np.bincount(groups[state.trial.held_out]).tolist()[-1] == 10
        assert state.trial.held_out.sum() == 10
        with pytest.raises(ValueError, match="60 images but 5 groups"):
            quick().fit(*train, **{name: groups[:5]})


def test_the_blind_network_has_not_seen_the_held_out_rows():
    table = np.arange(20.0)[:, None]
    domain, noise = TableDomain.fit(table, table), Noise(0, torch.float64)
    training = TrainingSet(domain, table, table, table, table[:, 0] >= 15, noise)
    sampler = Sampler(training, training.targets[:, None], 0.3, 0.2, 0.3)
    seen = []

    def draw(expert, size, whole):
        for views, targets in sampler.batches(expert, size, whole):
            row = views[:, 0].max() * domain.input_scale[0] + domain.input_mean[0]
            seen.append((round(float(row)), expert.network.head.bias.detach().clone()))
            yield views, targets

    stage = domain.contour_stage((4,), "relu", lines=False)
    trained = Trainer(noise, 20, 2, 64, 0.01, None, False).train(stage, draw, "")
    bias_at_first_sight = next(bias for row, bias in seen if row >= 15)
    assert torch.equal(trained.blind.network.head.bias, bias_at_first_sight)
    assert not torch.equal(trained.expert.network.head.bias, bias_at_first_sight)


def test_odds_are_those_of_the_outcomes():
    rng = np.random.default_rng(0)
    evidence = rng.normal(5, 2, (20_000, 2))
    outcomes = rng.uniform(size=20_000) < expit(evidence @ [1, -0.5] - 2)
    odds = _fit_odds(evidence, outcomes, np.ones(20_000))
    np.testing.assert_allclose(odds, [1, -0.5, -2], atol=0.15)


def test_a_table_has_no_segmentation(quick):
    table = np.random.default_rng(0).normal(size=(20, 3))
    with pytest.raises(ValueError, match="model of images"):
        sms.segment(quick().fit(table, table[:, 0]), table)
