import numpy as np
import pytest
import shapely
import torch
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.dummy import DummyRegressor

from skmanifoldseg import metrics

SQUARE = np.array([[0.0, 0], [10, 0], [10, 10], [0, 10]])
OVERLAPS = [metrics.dice_score, metrics.iou_score, metrics.jaccard_distance]
SYMMETRIC = [
    metrics.hausdorff_distance,
    metrics.mean_absolute_distance,
    metrics.mean_sum_squared_distance,
]
DISTANCES = [*SYMMETRIC, metrics.average_distance]


def blob(seed, n=24):
    rng = np.random.default_rng(seed)
    angles = np.linspace(0, 2 * np.pi, n, endpoint=False)
    radii = 60 + rng.normal(0, 5, 3) @ np.sin(np.outer([1, 2, 3], angles) + seed)
    return (
        rng.uniform(90, 110, 2) + radii[:, None] * np.c_[np.cos(angles), np.sin(angles)]
    )


def test_overlap_of_shifted_squares():
    pair = [SQUARE], [SQUARE + np.array([5, 0])]
    assert metrics.dice_score(*pair) == metrics.f_measure(*pair) == pytest.approx(1 / 2)
    assert metrics.iou_score(*pair) == pytest.approx(1 / 3)
    assert metrics.jaccard_distance(*pair) == pytest.approx(2 / 3)
    assert metrics.hammoude_distance(*pair) == pytest.approx(2 / 3)


def test_distances_of_nested_squares():
    inner, outer = [SQUARE], [1.2 * SQUARE - 1]
    # From the outer square: 1 along ten twelfths of it, and sqrt(1 + t²) elsewhere.
    inwards = (10 + np.sqrt(2) + np.arcsinh(1)) / 12
    assert metrics.average_distance(outer, inner) == pytest.approx(1)
    assert metrics.average_distance(inner, outer) == pytest.approx(inwards, abs=1e-3)
    mad = metrics.mean_absolute_distance(inner, outer)
    assert mad == pytest.approx((1 + inwards) / 2, abs=1e-3)
    mssd = metrics.mean_sum_squared_distance(inner, outer)
    assert mssd == pytest.approx((1 + (10 + 8 / 3) / 12) / 2, abs=1e-3)
    assert metrics.hausdorff_distance(inner, outer) == pytest.approx(
        np.sqrt(2), abs=1e-4
    )
    most = metrics.hausdorff_distance(inner, outer, percentile=95)
    assert most == pytest.approx(np.hypot(1, 0.7), abs=0.05)


def test_hausdorff_peak_in_the_middle_of_an_edge():
    notched = [[0, 0], [0, 10], [10, 10], [10, 0], [9, 0], [9, 9], [1, 9], [1, 0]]
    assert metrics.hausdorff_distance([SQUARE], [notched]) == pytest.approx(4, abs=1e-4)


def test_spacing_and_weights():
    true, predicted = [SQUARE, SQUARE], SQUARE + np.array([[[2, 0]], [[0, 2]]])

    def hausdorff(**options):
        return metrics.hausdorff_distance(true, predicted, **options)

    assert_allclose(hausdorff(spacing=(0.5, 2), average=False), [1, 4], atol=1e-4)
    assert_allclose(
        hausdorff(spacing=[(1, 1), (1, 3)], average=False), [2, 6], atol=1e-4
    )
    assert hausdorff(spacing=(0.5, 2), sample_weight=[2, 1]) == pytest.approx(2)
    assert hausdorff(spacing=3) == pytest.approx(6)


def test_missed_and_crossed_contours_stay_in_the_mean():
    true, missed, crossed = [SQUARE] * 2, SQUARE * np.nan, SQUARE[[0, 1, 3, 2]]
    assert metrics.dice_score(true, [SQUARE, missed]) == 0.5
    assert metrics.jaccard_distance(true, [SQUARE, 0 * SQUARE]) == 0.5
    assert metrics.iou_score(true, [SQUARE, crossed]) == pytest.approx(0.75)
    for distance in DISTANCES:
        assert distance(true, [SQUARE, missed]) == np.inf
        assert distance(true, [SQUARE, missed], sample_weight=[1, 0]) < 1e-9
        assert 0.5 < distance(true, [SQUARE, crossed]) < np.inf
    assert metrics.hausdorff_distance(true, [SQUARE, 0 * SQUARE]) > 7


@pytest.mark.parametrize(
    ("true", "options", "message"),
    [
        ([SQUARE] * 2, {}, "2 true contours but 1"),
        ([SQUARE * np.nan], {}, "True contour 0 contains NaN"),
        (SQUARE, {}, "without its batch axis"),
        ([SQUARE], {"spacing": (1, 2, 3)}, "spacing must be a number"),
        ([SQUARE], {"spacing": (1, 0)}, "positive"),
        ([SQUARE], {"sample_weight": [1, 1]}, "1 weights"),
        ([SQUARE], {"percentile": 101}, "percentile"),
    ],
)
def test_bad_input(true, options, message):
    with pytest.raises(ValueError, match=message):
        metrics.hausdorff_distance(true, [SQUARE], **options)


@given(seed=st.integers(0, 1000), start=st.integers(0, 30))
def test_symmetry_and_invariance_to_start_and_direction(seed, start):
    a, b = blob(seed), blob(seed + 1, n=31)
    for metric in OVERLAPS + SYMMETRIC:
        value = metric([a], [b])
        assert metric([b], [a]) == pytest.approx(value)
        renumbered = np.roll(b, start, axis=0)[::-1].ravel()
        assert metric([a], [renumbered]) == pytest.approx(value, rel=5e-3)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", range(3))
def test_agrees_with_monai_on_masks(seed):
    from monai import metrics as monai

    true, predicted = blob(seed), blob(seed + 10)
    y, x = np.mgrid[:200, :200]
    masks = [
        torch.tensor(shapely.contains_xy(shapely.Polygon(c), x, y))[None, None]
        for c in (predicted, true)
    ]
    ours, theirs = {"spacing": (0.8, 1.0)}, {"spacing": (1.0, 0.8)}
    pair = [true], [predicted]
    assert_allclose(metrics.dice_score(*pair), monai.compute_dice(*masks), atol=0.003)
    assert_allclose(metrics.iou_score(*pair), monai.compute_iou(*masks), atol=0.003)
    for percentile in (95, 100):
        assert_allclose(
            metrics.hausdorff_distance(*pair, percentile=percentile, **ours),
            monai.compute_hausdorff_distance(*masks, percentile=percentile, **theirs),
            atol=1,
        )
    for metric, both in [
        (metrics.average_distance, False),
        (metrics.mean_absolute_distance, True),
    ]:
        surface = monai.compute_average_surface_distance(
            *masks, symmetric=both, **theirs
        )
        assert_allclose(metric(*pair, **ours), surface, atol=0.6)


@pytest.mark.parametrize("name", metrics.get_scorer_names())
def test_scorers_prefer_the_better_model(name):
    X, y = np.zeros((2, 1)), np.array([SQUARE.ravel()] * 2)
    right, wrong = (DummyRegressor().fit(X, y + shift) for shift in (0, 2))
    scorer = metrics.get_scorer(name, spacing=(1, 2))
    assert scorer(right, X, y) > scorer(wrong, X, y)


def test_unknown_scorer():
    with pytest.raises(ValueError, match="neg_hausdorff_distance"):
        metrics.get_scorer("hausdorff_distance")


@pytest.mark.parametrize("metric", OVERLAPS + DISTANCES)
def test_point_counts_may_differ_within_a_set(metric):
    true, predicted = [blob(0, n=20), blob(1, n=31)], [blob(2, n=40), blob(3, n=9)]
    singly = [metric([a], [b]) for a, b in zip(true, predicted, strict=True)]
    assert_allclose(metric(true, predicted, average=False), singly)


def test_an_unknown_spacing_gives_no_distance():
    pair = [SQUARE] * 2, [SQUARE] * 2
    options = {"spacing": [(1, 2), (np.nan, np.nan)], "average": False}
    assert_allclose(metrics.dice_score(*pair, **options), [1, 1])
    assert_allclose(metrics.average_distance(*pair, **options), [0, np.nan], atol=1e-9)
