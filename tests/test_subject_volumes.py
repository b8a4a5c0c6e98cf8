import numpy as np
import pandas as pd
import pytest

from skmanifoldseg.cli._subjects import subject_volumes

TURN = np.linspace(0, 2 * np.pi, 128, endpoint=False)


def volumes(*frames, **shared):
    """Measure ellipses, given by half their width, whose half length is 40 mm."""
    contours = [np.c_[f[0] * np.cos(TURN) / 0.5, 40 * np.sin(TURN)] for f in frames]
    index = pd.DataFrame([frame[1:] for frame in frames], columns=["view", "phase"])
    usual = {"subject": "a", "spacing_x": 0.5, "spacing_y": 1}
    return subject_volumes(contours, index.assign(**usual | shared)).iloc[0]


def ellipsoid(a, b):
    return pytest.approx(4 / 3 * np.pi * 40 * a * b / 1000, rel=0.01)


def test_two_views_give_the_biplane_volume_and_others_are_passed_over():
    row = volumes(
        *[(25, "4CH", "ED"), (15, "4CH", "es"), (20, "2CH", "end-diastole")],
        *[(10, "2CH", "ES"), (30, "3CH", "ED"), (30, "PSAX", "ED")],
    )
    assert (row.edv_ml, row.esv_ml) == (ellipsoid(25, 20), ellipsoid(15, 10))
    assert row.ef_percent == pytest.approx(70, abs=0.1)
    assert (row.method, row.note) == ("biplane Simpson", "")


def test_a_cine_gives_its_extremes_and_skips_missed_frames():
    widths = [20, 25, np.nan, 15, 18]
    row = volumes(*[(width, None, k) for k, width in enumerate(widths)])
    assert (row.edv_ml, row.esv_ml) == (ellipsoid(25, 25), ellipsoid(15, 15))
    assert (row.method, row.ed_phase, row.es_phase) == (
        "single-plane Simpson",
        "1",
        "3",
    )
    assert "long-axis" in row.note


def test_swapped_phases_are_not_put_right_silently():
    row = volumes((15, "4CH", "ED"), (25, "4CH", "ES"))
    assert row.ef_percent < 0
    assert "check the phases" in row.note


def test_a_cine_of_several_beats_gives_the_median_one():
    swing = np.sin(np.pi * np.arange(10) / 10) ** 2
    widths = np.concatenate([25 - depth * swing for depth in (10, 5, 8)])
    row = volumes(*[(width, "4CH", k) for k, width in enumerate(widths)])
    assert (row.ed_phase, row.es_phase) == ("20", "25")


def stack(*slices):
    frames = [(width, "", k) for phases in slices for k, width in enumerate(phases)]
    levels = np.repeat(range(len(slices)), len(slices[0]))
    return volumes(*frames, slice=levels, slice_distance=10)


def test_a_stack_leaves_out_outer_slices_and_phases_that_were_not_found():
    whole, beyond, nan = [20, 10, 15], [30, np.nan, np.nan], np.nan
    row = stack(beyond, whole, [20, 10, nan], whole, [nan] * 3)
    assert row.edv_ml == pytest.approx(3 * np.pi * 20 * 40 / 100, rel=0.01)
    assert row.ef_percent == pytest.approx(50)
    assert "not found in 6 of 15" in row.note
    assert np.isnan(stack(whole, whole, [nan] * 3, whole).edv_ml)


BEAT = [(25, "", "ED"), (15, "", "ES")]


@pytest.mark.parametrize(
    ("frames", "shared", "cause"),
    [
        (BEAT[:1], {}, "ED and ES"),
        ([BEAT[0], (np.nan, "", "ES")], {}, "not found in a frame of ES"),
        (BEAT * 2, {}, "no view tells them apart"),
        (BEAT, {"spacing_x": None}, "spacing is unknown"),
        *(
            (BEAT, {"view": view}, "long-axis")
            for view in ("SAX", "CINE_SAX", "LV_SA", "cineSAX", "lv_short_axis")
        ),
        ([(25 - k, "4CH", k) for k in range(6)], {}, "no beat is complete"),
        (BEAT * 3, {"slice": [0, 0, 1, 1, 2, 2]}, "distance between slices"),
        (BEAT * 3, {"slice": [0, 0, 1, 1, 2, 3], "slice_distance": 8}, "lacks some"),
    ],
)
def test_what_is_unknown_gives_a_reason_and_no_number(frames, shared, cause):
    row = volumes(*frames, **shared)
    assert np.isnan([row.edv_ml, row.esv_ml, row.ef_percent]).all()
    assert cause in row.note
