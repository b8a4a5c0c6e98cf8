"""The published method and its variants, as options of the same estimators."""

import joblib
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV
from torch.testing import assert_close

import skmanifoldseg as sms
from skmanifoldseg._dbn.noise import Noise
from skmanifoldseg._domain.pose_space import PoseSpace, pose_coordinates
from skmanifoldseg._search.examples import Examples
from skmanifoldseg._search.gradient import ascend
from skmanifoldseg._search.space import Places
from skmanifoldseg.metrics import dice_score, get_scorer


@pytest.fixture(scope="module")
def paper(train):
    model = sms.make_segmenter("paper", random_state=0)
    return model.set_params(rigid__n_steps=700, contour__n_steps=700).fit(*train)


def test_each_stage_improves_on_the_last(paper, held_out):
    starts = dice_score(held_out[1], np.asarray(paper[:2].transform(held_out[0])))
    assert starts + 0.1 < paper[:-1].score(*held_out) < paper.score(*held_out)


def test_the_finest_network_is_the_papers(paper):
    network = paper["rigid"]._searcher.experts[-1].network
    shapes = [tuple(layer.weight.shape) for layer in [*network.features, network.head]]
    assert shapes == [(100, 196), (100, 100), (200, 100), (1, 200)]
    assert paper["manifold"].n_components_ == 2


def test_mean_fusion_is_equation_17(paper, held_out):
    state = paper[:3].transform(held_out[0])
    chances = np.exp(state.findings["scores"])
    weights = chances / chances.sum(axis=1, keepdims=True)
    mean = np.einsum("nk,nkd->nd", weights, state.findings["hypotheses"])
    assert weights.shape[1] == paper["landmarks"].n_landmarks_
    assert_allclose(np.asarray(state), mean, atol=1e-3)


def test_multi_atlas_proposals(paper, held_out):
    members = sum(map(len, paper["manifold"].patches_))
    assert len(paper[:1].transform(held_out[0]).starts) == members
    atlas = sms.make_segmenter().set_params(**paper.named_steps)
    result = sms.segment(atlas.set_params(landmarks="passthrough"), held_out[0])
    sparse = sms.segment(paper, held_out[0])
    assert result.proposals.contours.shape == (16, paper[0].n_patches_, 33, 2)
    # The landmarks are among the members, so no patch can do worse with all of them.
    assert (result.proposals.scores > sparse.proposals.scores - 1e-3).all()


def test_a_line_sees_only_its_own_profile(paper):
    network = paper["contour"].net_.module_
    strips = Noise(0, torch.float32).normal(1, 36, 24).repeat(2, 1, 1)
    strips[1, 5] *= -1
    first, second = network(strips)[:, 1:73:2]
    assert (first != second).nonzero().ravel().tolist() == [5]


@given(seed=st.integers(0, 1000), dimension=st.integers(1, 5))
def test_ascent_finds_the_top_of_a_hill(seed, dimension):
    top = Noise(seed, torch.float64).uniform(3, 2, dimension, low=-1)

    def hill(probes):
        return -(probes - top[:, :, None]).square().sum(-1)

    box = torch.full_like(top, -2), torch.full_like(top, 2)
    found, scores = ascend(hill, 0 * top, box, kappa=0.25, n_steps=25)
    assert_close(found, top, atol=0.01, rtol=0)
    assert_close(scores, hill(found[:, :, None])[..., 0])


@given(seed=st.integers(0, 1000), kappa=st.floats(0.01, 0.2))
def test_examples_obey_equations_11_to_13(paper, seed, kappa):
    atlas = paper["manifold"]._atlas
    space = atlas.charts.convert(torch.tensor)
    arrays = atlas.patches, atlas.coordinates, atlas.member_points
    members = Places(space, *map(torch.tensor, arrays))
    noise = Noise(seed, torch.float64)
    drawn = Examples.draw(members, torch.tensor(atlas.samples), 3, 7, kappa, noise)

    low, high = space.low[members.patches, None], space.high[members.patches, None]
    gaps = (drawn.coordinates - members.coordinates[:, None]).abs() / (high - low)
    assert_close(drawn.coordinates.clip(low, high), drawn.coordinates)
    assert ((drawn.labels == 1).sum(1) == 4).all()
    assert (drawn.labels == 0).float().sum(1).mean() > 6.9
    assert gaps[drawn.labels == 1].max() <= kappa
    assert gaps[drawn.labels == 0].amax(-1).min() > 2 * kappa


@given(seed=st.integers(0, 1000))
def test_pose_coordinates_round_trip(train, seed):
    rng = np.random.default_rng(seed)
    shape = sms.geometry.mean_shape(train[1])
    poses = rng.uniform([0, 0, -3, 5, 5], [90, 90, 3, 30, 30], (9, 5))
    space = PoseSpace.fit(shape, poses, rng.normal(size=(4, 5))).convert(torch.tensor)
    contours = space.points(None, torch.tensor(poses), torch).numpy()
    assert_allclose(pose_coordinates(shape, contours), poses, atol=1e-3)


FOREST = RandomForestClassifier(3)
OPTIONS = [
    {"manifold__n_components": "drop"},
    {"landmarks": "passthrough"},
    {"rigid__search": "step"},
    {"rigid__search": "step", "rigid__space": "pose", "rigid__n_starts": 20},
    {"rigid__space": "pose", "rigid__n_starts": 50, "rigid__beam_width": 3},
    {"rigid__classifier": FOREST},
    {"rigid__classifier": RidgeClassifier()},
    {"rigid__n_positives": 1, "rigid__kappa": 0.2, "rigid__n_passes": 1},
    {"rigid__fusion": "consensus", "contour__fusion": "consensus"},
    {"rigid__pretrain": False, "rigid__hidden_layer_sizes": (9,)},
    {"contour__network": "strip", "contour__hidden_layer_sizes": (2, 4)},
]


@pytest.mark.parametrize("option", OPTIONS, ids=str)
def test_option_is_tuned_repeatable_and_saved(quick, train, tmp_path, option):
    images, contours = train[0][:8], train[1][:8]
    model = quick("paper", rigid__n_negatives=10)
    search = GridSearchCV(
        model,
        {name: [value] for name, value in option.items()},
        scoring=get_scorer("neg_hausdorff_distance"),
        cv=[(np.arange(6), np.arange(6, 8))],
        error_score="raise",
    ).fit(images, contours)
    joblib.dump(search.best_estimator_, tmp_path / "model.joblib")
    direct = model.set_params(**option).fit(images, contours).predict(images)
    assert -np.inf < search.best_score_ < 0
    assert_array_equal(joblib.load(tmp_path / "model.joblib").predict(images), direct)
    assert not hasattr(FOREST, "estimators_")


def test_options_that_cannot_go_together(quick, train):
    with pytest.raises(
        ValueError, match="classifier cannot be used with search='step'"
    ):
        quick(rigid__classifier=FOREST).fit(*train)
    with pytest.raises(ValueError, match='space="pose" needs images'):
        quick(rigid__space="pose").fit(np.eye(9), np.arange(9))
    with pytest.raises(ValueError, match=r'fusion="mean".*rigid'):
        quick("paper", rigid="passthrough").fit(*train)
