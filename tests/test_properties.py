"""Properties that the tests of each module leave out."""

import json
import zipfile
from contextlib import suppress

import numpy as np
import pytest
import roifile
import shapely
from hypothesis import example, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from skmanifoldseg import geometry, io, measure, metrics


@st.composite
def blobs(draw):
    """Draw a simple polygon, clockwise on screen, that fits in 64 x 64 pixels."""
    rng = np.random.default_rng(draw(st.integers(0, 10_000)))
    n = draw(st.integers(8, 30))
    angles = 2 * np.pi * (np.arange(n) + rng.uniform(0, 0.5, n)) / n
    rays = np.c_[np.cos(angles), 0.7 * np.sin(angles)]
    return rng.uniform(28, 36, 2) + rng.uniform(18, 26, (n, 1)) * rays


def renumber(contour, start, direction):
    return np.roll(contour, start, axis=0)[::direction]


STARTS, DIRECTIONS = st.integers(0, 30), st.sampled_from([1, -1])


@given(blobs(), STARTS, DIRECTIONS)
def test_geometry_and_measures_ignore_start_and_direction(contour, start, direction):
    other = renumber(contour, start, direction)
    area = shapely.Polygon(contour).area
    assert geometry.signed_area(other) == pytest.approx(direction * area)
    assert_array_equal(*geometry.contours_to_masks([contour, other], (64, 64)))
    for function in (measure.area, measure.perimeter, measure.simpson_volume):
        assert_allclose(*function([contour, other], (0.5, 2)), rtol=1e-3)


@given(blobs(), st.floats(0, 1))
def test_points_along_lie_that_far_along(contour, share):
    ring = shapely.LinearRing(contour)
    expected = ring.interpolate(share, normalized=True).coords[0]
    points = geometry.points_along(contour, share + np.array([-1, 0, 1]))
    assert_allclose(points, [expected] * 3, atol=1e-6)


@given(blobs(), blobs(), st.floats(-np.pi, np.pi), st.floats(0.1, 10))
def test_metrics_follow_a_change_of_frame(a, b, angle, scale):
    cos, sin = np.cos(angle), np.sin(angle)
    moved = [[scale * c @ [[cos, sin], [-sin, cos]] + [300, -70]] for c in (a, b)]
    for metric, power in [
        (metrics.dice_score, 0),
        (metrics.hausdorff_distance, 1),
        (metrics.average_distance, 1),
        (metrics.mean_sum_squared_distance, 2),
    ]:
        expected = scale**power * metric([a], [b])
        assert metric(*moved) == pytest.approx(expected, rel=1e-4, abs=1e-6)


@given(blobs(), STARTS, DIRECTIONS)
def test_a_contour_matches_itself(contour, start, direction):
    pair = [contour], [renumber(contour, start, direction)]
    assert metrics.dice_score(*pair) == pytest.approx(1)
    assert metrics.hausdorff_distance(*pair) == pytest.approx(0, abs=1e-6)


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("scratch")


def read_or_refuse(path, points=None):
    with suppress(ValueError):
        for outline in io.read_contours(path, points=points):
            assert outline.points.shape[1:] == (2,)
            assert np.isfinite(outline.points).all()


def documents(draw_value):
    """Give a LabelMe and a COCO file, with each value passed through `draw_value`."""

    def visit(node):
        if isinstance(node, dict):
            node = {key: visit(value) for key, value in node.items()}
        elif isinstance(node, list) and isinstance(node[0], dict | list):
            node = [visit(item) for item in node]
        return draw_value(node)

    shapes = [
        {"shape_type": kind, "label": "a", "points": [[1, 2], [9, 4], [5, 8]][:n]}
        for kind, n in [("polygon", 3), ("circle", 2), ("point", 1)]
    ]
    yield visit({"imagePath": "a.png", "shapes": shapes})
    found = {"segmentation": [[1, 2, 9, 4, 5, 8]], "keypoints": [1, 2, 2] * 3}
    yield visit(
        {
            "images": [{"id": 7, "file_name": "a.png"}],
            "categories": [{"id": 1, "name": "lv"}],
            "annotations": [{"image_id": 7, "category_id": 1, **found}],
        }
    )


ODD_VALUES = [None, True, 0, 10**400, float("nan"), "", "mask", [], [[]], [None], {}]


@pytest.mark.parametrize("odd", ODD_VALUES, ids=lambda odd: str(odd)[:6])
def test_json_of_the_wrong_structure_gives_only_value_errors(scratch, odd):
    """Damaged bytes seldom stay JSON, so here each value in turn is replaced."""
    nodes = []
    list(documents(lambda node: nodes.append(node) or node))
    for place in range(len(nodes)):
        count = iter(range(-place, len(nodes)))
        for document in documents(lambda node, c=count: node if next(c) else odd):
            (scratch / "a.json").write_text(json.dumps(document))
            for points in (None, [0, 1, 2]):
                read_or_refuse(scratch / "a.json", points)


@example(method=zipfile.ZIP_DEFLATED, edits=[(-3, 1)])  # the offset of the directory
@settings(max_examples=150)
@given(
    method=st.sampled_from([zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED]),
    edits=st.lists(st.tuples(st.integers(0, 999), st.integers(0, 255)), max_size=3),
)
def test_a_damaged_roi_set_gives_only_value_errors(scratch, method, edits):
    path = scratch / "a.zip"
    roi = roifile.ImagejRoi.frompoints([[1.5, 2], [9, 4], [5, 8]], name="a")
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(zipfile.ZipInfo("a.roi"), roi.tobytes(), method)
    data = bytearray(path.read_bytes())
    for place, byte in edits:
        data[place % len(data)] = byte
    path.write_bytes(data)
    read_or_refuse(path)
