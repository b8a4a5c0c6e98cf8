import os
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from skmanifoldseg import geometry, io, measure
from skmanifoldseg.datasets import make_beats

FILES = os.environ.get("SKMANIFOLDSEG_FILES")
PERIODS = (20, 24, 31, 15)
ENDS = [(0, 8), (20, 30), (44, 56), (75, 81)]
seeds = st.integers(0, 7)


@cache
def clip(seed=0, periods=PERIODS):
    return make_beats(periods, image_size=32, random_state=seed)[1]


def ends(beats):
    return [beat[:2] for beat in beats]


def true_fractions(contours, pairs):
    return measure.ejection_fraction(
        *(measure.simpson_volume(contours[frames]) for frames in np.transpose(pairs))
    )


@settings(max_examples=12)
@given(st.lists(st.integers(8, 30), min_size=1, max_size=3), seeds)
def test_uneven_beats(periods, seed):
    contours = clip(seed, tuple(periods))
    firsts = np.cumsum([0, *periods[:-1]])
    pairs = np.c_[firsts, firsts + np.round(0.4 * np.array(periods)).astype(int)]
    beats = measure.find_beats(contours)
    assert_allclose(ends(beats), pairs, atol=1)
    fractions = [beat.ejection_fraction for beat in beats]
    assert_allclose(fractions, true_fractions(contours, pairs), atol=2)


@given(seeds, st.integers(0, 90))
def test_noise_and_a_stray_frame_change_little(seed, stray):
    contours = clip(seed) + np.random.default_rng(seed).normal(0, 0.02, (91, 33, 2))
    contours[stray] *= 1.5
    beats = measure.find_beats(contours)
    assert_allclose(ends(beats), ENDS, atol=2)
    fractions = [beat.ejection_fraction for beat in beats]
    assert_allclose(fractions, true_fractions(clip(seed), ENDS), atol=3)


def test_volumes_are_in_millilitres():
    first = measure.find_beats(clip(), (4, 3))[0]
    assert_allclose(
        [first.edv, first.esv], measure.simpson_volume(clip()[:9:8], (4, 3))
    )


@pytest.mark.parametrize(
    ("part", "complete"),
    [
        (np.s_[:], [True] * 4),
        (np.s_[4:79], [False, True, True, False]),
        (np.s_[14:70], [True, True]),
        (np.s_[44:57], [True]),
        (np.s_[47:53], [False]),
        (np.s_[58:75], []),
    ],
)
def test_beats_that_the_clip_cuts(part, complete):
    assert [beat.complete for beat in measure.find_beats(clip()[part])] == complete


def test_frames_that_were_not_found():
    contours, found = clip().copy(), np.ones(91, bool)
    found[[3, 28, 29, 30, 31, 32, 63, 64, 65]] = False
    contours[~found] *= 0.3
    beats = measure.find_beats(contours, found=found)
    assert [beat.complete for beat in beats] == [True, False, True, True]
    assert found[np.ravel(ends(beats))].all()
    result = SimpleNamespace(contours=contours.reshape(91, -1), found=found)
    assert measure.find_beats(result) == beats
    contours[~found] = np.nan
    assert measure.find_beats(contours) == beats
    assert measure.find_beats(contours, found=found & False) == []
    with pytest.raises(ValueError, match="91 contours"):
        measure.find_beats(contours, found=[True])


@given(st.integers(1, 200), st.floats(0, 0.1), seeds)
def test_a_motionless_clip_has_no_beat(n, noise, seed):
    jitter = np.random.default_rng(seed).normal(0, noise, (n, 33, 2))
    assert measure.find_beats(clip()[0] + jitter) == []


@pytest.mark.skipif(not FILES, reason="SKMANIFOLDSEG_FILES is not set")
@pytest.mark.parametrize("view", ["2CH", "4CH"])
def test_a_real_half_cycle(view):
    (path,) = Path(FILES, "camus-nifti").rglob(f"*{view}_half_sequence_gt*")
    masks = io.read_mask(path).frames == 1
    beats = measure.find_beats(geometry.contours_from_masks(masks))
    assert ends(beats) == [(0, len(masks) - 1)]
