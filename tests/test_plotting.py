import sys
from types import SimpleNamespace

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

import skmanifoldseg as sms
from skmanifoldseg import plotting

BOX = np.array([[1.0, 1], [9, 1], [9, 5], [1, 5]])
RAMP = np.arange(96).reshape(8, 12)


@pytest.fixture
def ax():
    figure = Figure(figsize=(3, 3))
    yield figure.subplots()
    FigureCanvasAgg(figure).draw()


def test_overlay_stays_on_its_image(ax):
    options = {"reference": BOX + 50, "spacing": (0.3, 0.15), "title": r"a$\b_$.png"}
    assert plotting.plot_overlay(RAMP, BOX.ravel(), points=True, ax=ax, **options) is ax
    assert (ax.get_xlim(), ax.get_ylim()) == ((-0.5, 11.5), (7.5, -0.5))
    assert ax.get_aspect() == 0.5
    assert_allclose(ax.lines[1].get_xydata(), BOX[[0, 1, 2, 3, 0]])


@pytest.mark.parametrize(
    "image",
    [
        RAMP.astype(np.uint16) * 600,
        np.where(RAMP == 5, np.nan, RAMP - 1000.0),
        np.dstack([RAMP * 40] * 4),
        RAMP > 50,
    ],
)
def test_any_range_is_shown_in_full(ax, image):
    shown = plotting.plot_overlay(image, ax=ax).images[0].get_array()
    assert (shown.min(), shown.max()) == (0, 1)


def test_without_axes_a_figure_is_opened():
    pyplot = pytest.importorskip("matplotlib.pyplot")
    pyplot.switch_backend("agg")
    figure = plotting.plot_overlay(RAMP * 0).figure
    assert figure is pyplot.gcf()
    pyplot.close(figure)


def test_missing_matplotlib_names_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    with pytest.raises(ModuleNotFoundError, match="pip install matplotlib"):
        plotting.plot_overlay(RAMP)


def test_atlas_and_proposals(ax, quick, train):
    model = quick(manifold__n_components=2).fit(*train)
    assert plotting.plot_atlas(model, ax=ax) is ax
    *dots, stars = (dots.get_offsets() for dots in ax.collections)
    assert list(map(len, dots)) == list(map(len, model["manifold"].patches_))
    assert len(stars) == model["landmarks"].n_landmarks_
    assert np.abs(stars[:, None] - np.vstack(dots)).sum(axis=2).min(axis=1).max() < 1e-6

    ax.clear()
    result = sms.segment(model, train[0][:2])
    assert plotting.plot_proposals(train[0][1], result, 1, ax=ax) is ax
    contours, confidence = (values[1] for values in result.proposals)
    best = confidence.argmax()
    assert len(ax.lines) == len(confidence) + 1
    assert ax.lines[0].get_label() == f"patch {best}: {confidence[best]:.2f}"
    assert_allclose(ax.lines[0].get_xydata()[:-1], contours[best])


@pytest.mark.parametrize("step", [sms.PatchManifold, sms.LarsLandmarkSelector])
def test_atlas_of_one_step_on_a_line(ax, step):
    plotting.plot_atlas(step().fit(np.arange(30.0)[:, None]), ax=ax)
    assert "100%" in ax.get_xlabel()
    assert ("Landmarks" in ax.get_title()) == (step is sms.LarsLandmarkSelector)


def test_bland_altman(ax):
    plotting.plot_bland_altman([10, 20, 30, 5], [11, 22, 33, np.nan], unit="ml", ax=ax)
    assert_allclose([line.get_ydata()[0] for line in ax.lines], [3.96, 2, 0.04])
    assert_allclose(ax.collections[0].get_offsets(), [[10.5, 1], [21, 2], [31.5, 3]])
    assert "1 incomplete" in ax.get_title()


def test_area_curve(ax):
    plotting.plot_area_curve(
        [BOX, BOX * np.nan, BOX / 2], spacing=2, frame_rate=10, ax=ax
    )
    assert_allclose(ax.lines[0].get_xydata(), [[0, 128], [0.1, np.nan], [0.2, 32]])
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("Time (s)", "Area (mm²)")
    assert plotting.plot_area_curve([BOX], ax=ax).get_ylabel() == "Area (px²)"


def test_area_curve_leaves_out_frames_that_were_not_found(ax):
    result = SimpleNamespace(contours=np.array([BOX] * 3), found=[True, False, True])
    plotting.plot_area_curve(result, ax=ax)
    assert_allclose(ax.lines[0].get_ydata(), [32, np.nan, 32])


def test_an_unknown_spacing_is_drawn_square(ax):
    assert plotting.plot_overlay(RAMP, spacing=[np.nan] * 2, ax=ax).get_aspect() == 1


def test_area_curve_marks_beats(ax):
    contours = sms.datasets.make_beats(
        [20, 20], stop=0.2, image_size=32, random_state=0
    )[1]
    beats = sms.measure.find_beats(contours)
    plotting.plot_area_curve(contours, frame_rate=10, beats=beats, ax=ax)
    assert {line.get_label(): line.get_xdata().tolist() for line in ax.lines[1:]} == {
        "end-diastole": [0],
        "end-systole": [0.8],
        "end-diastole, incomplete": [2],
        "end-systole, incomplete": [2.4],
    }


def test_search_paths_end_on_the_object_in_its_own_pixels(ax, model, held_out):
    image = held_out[0][0].repeat(2, axis=0).repeat(3, axis=1)
    assert plotting.plot_search(model, image, ax=ax) is ax
    dropped, kept = (lines.get_segments() for lines in ax.collections)
    assert len(dropped) > len(kept) > 0
    ends = (np.array(kept)[:, -1] + 0.5) / (3, 2) - 0.5
    assert np.linalg.norm(ends - held_out[1][0].mean(axis=0), axis=1).min() < 3
    assert ax.get_xlim() == (-0.5, 287.5)


@pytest.mark.parametrize(("n_filters", "in_colour"), [(5, True), (0, False)])
def test_filters(ax, quick, n_filters, in_colour):
    make = sms.datasets.make_leaves if in_colour else sms.datasets.make_ventricles
    model = quick(rigid__n_filters=n_filters)[:-1]
    model.fit(*make(8, image_size=48, random_state=0))
    assert plotting.plot_filters(model, scale=0, ax=ax) is ax
    layer = model["rigid"]._searcher.experts[0].network.features[0]
    weights = layer.weight[1].detach().numpy()
    side = round((weights.size / (3 if in_colour else 1)) ** 0.5)
    tile = ax.images[0].get_array()[:side, side + 1 : 2 * side + 1]
    shown = (tile if in_colour else tile[..., 0]).ravel()
    assert_allclose(2 * shown - 1, weights / np.abs(weights).max(), atol=1e-6)
    with pytest.raises(ValueError, match="scale must be"):
        plotting.plot_filters(model, scale=9, ax=ax)


@pytest.mark.parametrize(
    ("function", "args", "cause"),
    [
        (plotting.plot_overlay, [np.zeros((2, 8, 8))], "one image"),
        (plotting.plot_overlay, [RAMP, [BOX, BOX]], "one contour"),
        (plotting.plot_atlas, [sms.PatchManifold()], "fitted"),
        (plotting.plot_bland_altman, [[1, 2], [1]], "equally long"),
        (plotting.plot_bland_altman, [[1], [1]], "two complete pairs"),
    ],
)
def test_bad_input(ax, function, args, cause):
    with pytest.raises(ValueError, match=cause):
        function(*args, ax=ax)
