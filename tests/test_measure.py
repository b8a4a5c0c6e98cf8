import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pytest import approx  # noqa: PT013
from scipy.special import ellipe

from skmanifoldseg import geometry, io, measure

FILES = os.environ.get("SKMANIFOLDSEG_FILES")
VOLUMES = [measure.area_length_volume, measure.simpson_volume]
MEASURES = [measure.area, measure.perimeter, measure.long_axis, *VOLUMES]
angles = st.floats(0, 7)
spacings = st.tuples(st.floats(0.2, 1), st.floats(0.2, 1))


def ellipse(long=40, short=25, angle=0, span=1):
    """Give an ellipse in mm, or a share of one about its apex."""
    turn = span * np.linspace(-np.pi, np.pi, 301)
    points = (long * np.cos(turn) + 1j * short * np.sin(turn)) * np.exp(1j * angle)
    return np.c_[points.real, points.imag] + 50


def millilitres(*semi_axes):
    return 4 / 3 * np.pi * np.prod(semi_axes) / 1000


@given(angle=angles, spacing=spacings, short=st.floats(12, 40))
def test_ellipsoids(angle, spacing, short):
    contour = ellipse(40, short, angle) / spacing
    girth = 160 * ellipe(1 - (short / 40) ** 2)
    expected = [np.pi * 40 * short, girth, 80, *[millilitres(40, short, short)] * 2]
    assert [f(contour, spacing) for f in MEASURES] == approx(expected, rel=0.005)


@given(angle=angles, spacing=spacings)
def test_ellipsoids_from_masks(angle, spacing):
    true = ellipse(angle=angle) / spacing
    (contour,) = geometry.contours_from_masks(
        geometry.contours_to_masks([true], (500, 500)), 200
    )
    for function in MEASURES:
        assert function(contour, spacing) == approx(function(true, spacing), rel=0.015)


@given(angle=angles, spacing=spacings, long=st.floats(32, 90), span=st.floats(0.5, 0.7))
def test_truncated_ellipsoids_are_measured_from_their_base(angle, spacing, long, span):
    contour = ellipse(long, 25, angle, span) / spacing
    ends = np.array([(contour[0] + contour[-1]) / 2, contour[150]])
    assert_allclose(
        measure.long_axis_ends(contour, spacing) * spacing, ends * spacing, atol=2
    )
    cut = np.cos(np.pi * span)
    volume = millilitres(long, 25, 25) * (2 - 3 * cut + cut**3) / 4
    assert measure.simpson_volume(contour, spacing) == approx(volume, rel=0.01)


def test_ventricles_are_measured_from_valve_to_apex(train):
    true = train[1]
    ends = np.stack([(true[:, 0] + true[:, -1]) / 2, true[:, 16]], axis=1)
    assert_allclose(measure.long_axis_ends(true), ends, atol=1)


@pytest.mark.parametrize("function", MEASURES)
def test_numbering_and_layout_do_not_matter(train, function):
    contour = train[1][0]
    denser = np.stack([contour, (contour + np.roll(contour, -1, 0)) / 2], 1).reshape(
        -1, 2
    )
    value = function(contour)
    assert isinstance(value, float)
    batch = [np.roll(contour, 9, 0), contour[::-1], denser, contour.ravel()]
    assert_allclose(function(batch), value)
    assert function(contour.ravel()) == value
    assert function(contour.reshape(1, -1)).shape == (1,)
    each = function([contour] * 2, [(1, 2), (3, 1)])
    assert_allclose(each, [function(contour, (1, 2)), function(contour, (3, 1))])


@pytest.mark.parametrize("function", MEASURES)
def test_missed_and_collapsed_contours(function):
    values = function([ellipse() * np.nan, ellipse() * 0, ellipse() * [1, 0]], 1)
    assert np.isnan(values[0])
    assert values[1] == 0
    assert values[2] == approx(
        {"perimeter": 160, "long_axis": 80}.get(function.__name__, 0)
    )


@pytest.mark.parametrize("function", VOLUMES)
def test_volumes_without_spacing_are_in_pixels(function):
    assert function(ellipse()) == approx(1000 * function(ellipse(), spacing=1))


def test_biplane():
    wide, narrow = ellipse(40, 25, 1) / [0.3, 0.15], ellipse(40, 18, 2) / 0.5
    volume = measure.biplane_volume(wide, narrow, (0.3, 0.15), 0.5)
    assert volume == approx(millilitres(40, 25, 18), rel=0.005)
    foreshortened = measure.biplane_volume([ellipse(34)], [ellipse(40)], 1)
    assert foreshortened == approx([millilitres(40, 25, 25)], rel=0.005)


def test_stack():
    sections = np.sqrt(1 - (np.arange(-36, 40, 8) / 40) ** 2)
    slices = [ellipse(30 * s, 20 * s) / [1.4, 0.7] for s in sections]
    volume = measure.stack_volume(slices, (1.4, 0.7), slice_distance=8)
    assert volume == approx(millilitres(40, 30, 20), rel=0.01)


def test_ejection_fraction():
    assert_allclose(
        measure.ejection_fraction([100, 80, np.nan], [40, 100, 1]), [60, -25, np.nan]
    )


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: measure.area([]), "empty"),
        (lambda: measure.area(ellipse()[:2]), "at least 3"),
        (lambda: measure.area(ellipse(), (1, 0)), "positive"),
        (lambda: measure.area(ellipse(), (1, 1, 8)), "spacing must be"),
        (lambda: measure.biplane_volume([ellipse()] * 2, ellipse()), "one of each"),
        (lambda: measure.biplane_volume(ellipse(), ellipse(), None, 1), "spacing too"),
        (lambda: measure.stack_volume([ellipse()], slice_distance=None), "positive"),
        (lambda: measure.ejection_fraction(0, 0), "positive"),
        (lambda: measure.ejection_fraction(ellipse(), ellipse()), "two volumes"),
    ],
)
def test_bad_input(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


@pytest.mark.skipif(not FILES, reason="SKMANIFOLDSEG_FILES is not set")
def test_camus_reference():
    folder = Path(FILES, "camus-nifti", "patient0001")
    views = []
    for view in ("4CH", "2CH"):
        scans = [io.read_mask(p) for p in sorted(folder.glob(f"*{view}_E[DS]_gt*"))]
        views.append(
            geometry.contours_from_masks([s.frames[0] for s in scans], label=1)
        )
    volumes = measure.biplane_volume(*views, scans[0].spacing)
    assert volumes == approx([94.0, 34.6], rel=0.04)
    assert measure.ejection_fraction(*volumes) == approx(63.2, abs=1)


@pytest.mark.parametrize("name", ["area", "long_axis", "simpson_volume"])
def test_an_unknown_spacing_gives_nan(name):
    box = [(0, 0), (10, 0), (10, 20), (0, 20)]
    values = getattr(measure, name)([box, box], [(1, 2), (np.nan, np.nan)])
    assert np.isnan(values).tolist() == [False, True]


def test_ejection_fraction_takes_the_names_of_a_beat():
    assert measure.ejection_fraction(esv=48, edv=120) == 60
