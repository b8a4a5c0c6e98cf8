"""What a trained model finds."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import skmanifoldseg as sms
from skmanifoldseg.metrics import dice_score


def test_each_stage_improves_on_the_last(model, held_out):
    images, contours = held_out
    starts = dice_score(contours, np.asarray(model[:2].transform(images)))
    rigid, final = model[:-1].score(*held_out), model.score(*held_out)
    assert starts < 0.6
    assert 0.85 < rigid < final
    assert final > 0.9


@pytest.mark.parametrize(
    "convert",
    [
        lambda x: x.astype(np.uint16) * 257,
        lambda x: x / 255,
        lambda x: x.astype(np.int16) - 1000,
        lambda x: x * 1e-60,
        lambda x: x + 1e12,
        lambda x: np.stack([x, x, x], axis=-1),
        lambda x: np.stack([x, x, x, np.full_like(x, 255)], axis=-1),
        lambda x: x[..., None],
        lambda x: x.astype(">u2"),
        np.asfortranarray,
        list,
    ],
)
def test_same_picture_gives_same_contour(model, held_out, convert):
    images = held_out[0]
    assert_allclose(model.predict(convert(images)), model.predict(images), atol=0.1)


def test_contours_are_in_each_images_own_pixels(model, held_out):
    images = held_out[0]
    stretched = images.repeat(3, axis=1).repeat(2, axis=2)
    back = (model.predict(stretched) + 0.5) / [2, 3] - 0.5
    shift = back - model.predict(images)
    assert np.abs(shift).mean() < 0.3
    assert_allclose(shift.mean(axis=(0, 1)), 0, atol=0.12)


@pytest.mark.parametrize("value", [-32768, 32767])
def test_an_outlying_pixel_does_no_harm(model, held_out, value):
    images = held_out[0].astype(np.int16)
    images[:, 0, 0] = value
    assert model.score(images, held_out[1]) > model.score(*held_out) - 0.01


def test_cropped_images_are_padded_and_squashed_ones_stretched(train, held_out):
    def lengthen(images):
        sides = [((0, 0), (0, 70)), ((0, 70), (0, 0))]
        return [np.pad(image, sides[i % 2]) for i, image in enumerate(images)]

    model = sms.make_segmenter(random_state=0)
    model.set_params(rigid__n_steps=400, contour__n_steps=400)
    model.fit(lengthen(train[0]), train[1])
    assert model["manifold"]._frame.padded
    assert model.score(lengthen(held_out[0]), held_out[1]) > 0.88

    factors = 1 + np.arange(60) % 2
    tall = [image.repeat(k, axis=0) for image, k in zip(train[0], factors, strict=True)]
    contours = train[1] * np.c_[np.ones(60), factors][:, None]
    assert not sms.PatchManifold().fit(tall, contours)._frame.padded


def test_segment(model, held_out):
    images = held_out[0]
    result = sms.segment(model, images)
    assert_array_equal(result.contours, model.predict(images))
    assert_array_equal(result.rigid_contours, model[:-1].predict(images))
    n_patches = model["manifold"].n_patches_
    assert result.proposals.contours.shape == (len(images), n_patches, 33, 2)
    assert result.proposals.scores.shape == (len(images), n_patches)


def test_segment_needs_a_network(model, held_out):
    with pytest.raises(ValueError, match="ends in a DBNRigidDetector"):
        sms.segment(model[:2], held_out[0])


def test_landmarks_drive_the_search(model, held_out):
    state = model[:2].transform(held_out[0])
    one_start = replace(state, starts=state.starts[:1])
    found = model["rigid"].predict(state)
    assert np.abs(model["rigid"].predict(one_start) - found).max() > 0.1


def test_objects_are_found_where_none_was_in_training(model, held_out):
    images = np.pad(held_out[0], [(0, 0), (24, 0), (0, 24)])
    assert model.score(images, held_out[1] + [0, 24]) > 0.85


def test_colour_alone_shows_an_object_at_any_angle():
    images, contours = sms.datasets.make_leaves(52, image_size=96, random_state=0)
    model = sms.make_segmenter(random_state=0)
    model.set_params(rigid__n_steps=400, contour__n_steps=400)
    model.fit(images[:40], contours[:40])
    assert model.score(images[40:], contours[40:]) > 0.85
    grey = images[40:, ..., 0]
    for batch in (grey, grey[..., None].repeat(3, -1), [images[0], grey[0]]):
        with pytest.warns(UserWarning, match="fitted on colour") as caught:
            sms.segment(model, batch)
        assert len(caught) == 1


def test_a_small_object_on_a_flat_ground_is_learnt():
    centres = np.random.default_rng(0).uniform(50, 78, (12, 1, 1, 2))
    gaps = np.stack(np.mgrid[:128, :128][::-1], -1) - centres
    images = np.uint8(200) * (np.linalg.norm(gaps, axis=-1) < 5)
    angles = np.linspace(0, 2 * np.pi, 16, endpoint=False)
    contours = centres[:, 0] + 5 * np.c_[np.cos(angles), np.sin(angles)]
    model = sms.make_segmenter("fast", random_state=0)
    model.set_params(rigid__n_steps=200, contour__n_steps=100).fit(images, contours)
    assert model.score(images, contours) > 0.8


def test_score_takes_weights(model, held_out):
    images, contours = held_out
    weights = np.arange(len(images)) == 3
    weighted = model.score(images, contours, sample_weight=weights)
    assert weighted == pytest.approx(model.score(images[3:4], contours[3:4]), abs=1e-4)


def test_threads_share_a_model(model, held_out):
    with ThreadPoolExecutor(3) as pool:
        for result in pool.map(model.predict, [held_out[0]] * 3):
            assert_allclose(result, model.predict(held_out[0]), atol=0.01)


def test_chunks_do_not_change_results(model, held_out, monkeypatch):
    whole = model.predict(held_out[0])
    monkeypatch.setattr("skmanifoldseg._network_step.CHUNK_BYTES", 200_000)
    assert_allclose(model.predict(held_out[0]), whole, atol=0.01)


def test_training_images_that_do_not_stay_loaded_give_the_same_model(
    quick, train, monkeypatch
):
    kept = quick().fit(*train).predict(train[0])
    monkeypatch.setattr("skmanifoldseg._search.training.KEPT_BYTES", 0)
    assert_array_equal(quick().fit(*train).predict(train[0]), kept)


def test_state_is_the_best_guess_so_far(model, held_out):
    state = model[:3].transform(held_out[0])
    guess = np.asarray(state)
    assert (len(state), state.shape, state.dtype) == (16, guess.shape, guess.dtype)
    assert_array_equal(guess, model[:3].predict(held_out[0]).reshape(16, 66))
    for rows in (slice(2, 5), [4, 1], np.arange(16) > 9, ([3, 0], ...)):
        assert_array_equal(np.asarray(state[rows]), guess[rows])
    with pytest.raises(TypeError):
        guess + state
    with pytest.raises(IndexError, match="by rows"):
        state[:, 0]
