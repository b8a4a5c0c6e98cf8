"""Following the object through a clip or a stream."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import skmanifoldseg as sms
from skmanifoldseg._motion import smooth
from skmanifoldseg.metrics import dice_score


@pytest.fixture(scope="module")
def clip():
    return sms.datasets.make_beats((22, 28), image_size=96, random_state=1)


def live(model, frames):
    tracker = sms.Tracker(model)
    results = [tracker.update(frame) for frame in frames]
    joined = {
        name: np.concatenate([getattr(result, name) for result in results])
        for name in ("contours", "found")
    }
    return replace(results[0], **joined)


def jitter(contours, truth):
    return np.linalg.norm(np.diff(contours - truth, 2, axis=0), axis=-1).mean()


@pytest.mark.parametrize(("follow", "share"), [(sms.track, 0.5), (live, 0.9)])
def test_tracking_steadies_and_loses_no_accuracy(model, clip, follow, share):
    frames, truth = clip
    tracked, single = follow(model, frames).contours, model.predict(frames)
    assert dice_score(truth, tracked) > dice_score(truth, single) - 0.002
    assert jitter(tracked, truth) < share * jitter(single, truth)


@pytest.mark.parametrize("follow", [sms.track, live])
def test_blank_frames_are_marked_and_the_track_recovers(model, clip, follow):
    frames = clip[0].copy()
    frames[:2] = frames[20:25] = 0
    result = follow(model, frames)
    assert np.flatnonzero(~result.found).tolist() == [0, 1, 20, 21, 22, 23, 24]
    assert dice_score(clip[1][25:], result.contours[25:], average=False).min() > 0.85


@pytest.mark.parametrize("follow", [sms.track, live])
def test_nothing_is_blended_across_a_cut(model, clip, follow):
    frames = np.concatenate([clip[0][:12], np.roll(clip[0][12:24], 18, axis=2)])
    truth = np.concatenate([clip[1][:12], np.add(clip[1][12:24], [18, 0])])
    assert dice_score(truth, follow(model, frames).contours, average=False).min() > 0.8


def test_a_stream_that_reuses_its_buffer_equals_the_array(model, clip, monkeypatch):
    def stream():
        buffer = np.empty_like(clip[0][0])
        for frame in clip[0]:
            buffer[:] = frame
            yield buffer

    whole = sms.track(model, clip[0]).contours
    monkeypatch.setattr("skmanifoldseg._batches.MAX_ITEMS", 7)
    assert_allclose(sms.track(model, stream()).contours, whole, atol=0.01)


@pytest.mark.parametrize("n", [1, 2, 5, 6])
def test_short_clips(model, clip, n):
    assert dice_score(clip[1][:n], sms.track(model, clip[0][:n]).contours) > 0.85


def test_faults_are_named(model, clip):
    with pytest.raises(ValueError, match="clip is empty"):
        sms.track(model, [])
    with pytest.raises(ValueError, match="without its batch axis"):
        sms.track(model, clip[0][0])
    with pytest.raises(ValueError, match="over the limit"):
        sms.track(model, [np.broadcast_to(0.0, (10**8, 10**8))])


def test_a_tracker_does_not_grow_and_can_be_reset(model, clip):
    tracker, sizes = sms.Tracker(model), []
    first = tracker.update(clip[0][0]).contours
    for frame in clip[0][1:12]:
        tracker.update(frame)
        sizes.append(len(pickle.dumps(tracker)))
    assert sizes[-1] <= sizes[0]
    tracker.reset()
    assert_array_equal(tracker.update(clip[0][0]).contours, first)


@pytest.mark.parametrize(
    ("preset", "params"), [("paper", {}), ("default", {"rigid": "passthrough"})]
)
def test_other_models_track_too(quick, train, clip, preset, params):
    model = quick(preset, **params).fit(train[0][:8], train[1][:8])
    assert np.isfinite(live(model, clip[0][:3]).contours).all()
    assert np.isfinite(sms.track(model, clip[0][:8]).contours).all()


@given(seed=st.integers(0, 1000), period=st.integers(12, 80))
def test_smoothing_keeps_a_beats_depth_and_has_no_direction(seed, period):
    rng = np.random.default_rng(seed)
    truth = np.outer(np.cos(2 * np.pi * np.arange(160) / period), rng.normal(size=20))
    noisy, weights = truth + rng.normal(0, 0.2, truth.shape), rng.uniform(1, 2, 160)
    result = smooth(noisy, weights)
    assert np.std(result - truth) < 0.1
    assert np.sum(result * truth) / np.sum(truth**2) == pytest.approx(1, abs=0.03)
    assert_allclose(smooth(noisy[::-1], weights[::-1])[::-1], result, atol=1e-4)
