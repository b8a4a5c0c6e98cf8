import base64
import json
import os
import zipfile
from contextlib import suppress
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
import roifile
from hypothesis import example, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from skmanifoldseg import io
from skmanifoldseg.geometry import signed_area

SHAPE = np.array([[10.25, 5.5], [40, 8.75], [52.5, 30], [31, 47.5], [6.5, 28]])
WIDE = "id,x0,y0,x1,y1,x2,y2\n001,1.5,2,30,4.25,20,40\nb.2,5,6,70,8,9,100.5\n"
LONG = "id,point,x,y\na,0,1.5,2\na,1,30,4.25\na,2,20,40\nb,0,5,6\nb,1,70,8\nb,2,9,99\n"
INDEX = "id,subject,phase,spacing_x,spacing_y\n001,07,ED,1.367,0.5\n002,07,ES,1.367,2\n"


def save(path, content):
    if isinstance(content, dict):
        content = json.dumps(content)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def lines(points, separator=" "):
    return "".join(f"{x}{separator}{y}\n" for x, y in points)


def labelme(*shapes):
    keys = "shape_type", "points", "label", "mask"
    return {"shapes": [dict(zip(keys, shape, strict=False)) for shape in shapes]}


def coco(**found):
    return {
        "images": [{"id": 7, "file_name": "a.png"}],
        "categories": [{"id": 1, "name": "lv"}],
        "annotations": [{"image_id": 7, "category_id": 1, **found}],
    }


def roi(points, kind):
    shape = roifile.ImagejRoi.frompoints(points, name="a")
    shape.roitype = roifile.ROI_TYPE[kind]
    return shape.tobytes()


def summary(path):
    return [(o.id.lower(), o.points.tolist()) for o in io.read_contours(path)]


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("scratch")


ONE_SHAPE = {
    "wide.csv": "id,"
    + ",".join(f"{c}{k}" for k in range(5) for c in "xy")
    + "\na,"
    + ",".join(map(str, SHAPE.ravel())),
    "long.csv": "x,y\n" + lines(SHAPE, ","),
    "bare.csv": lines(SHAPE, ","),
    "closed.txt": lines([*SHAPE, SHAPE[0]]),
    "commas.TXT": "Outline of 2 May\n" + lines(SHAPE, "\t").replace(".", ","),
    "a.pts": "version: 1\nn_points: 5\n{\n" + lines(SHAPE + 1) + "}\n",
    "labelme.json": labelme(("polygon", (SHAPE + 0.5).tolist())),
    "clicks.json": labelme(
        *(("point", [(SHAPE[k] + 0.5).tolist()], str(k + 8)) for k in (3, 0, 4, 1, 2))
    ),
    "polygon.json": coco(segmentation=[(SHAPE + 0.5).ravel().tolist()]),
    "keypoints.json": coco(keypoints=np.c_[SHAPE, [2] * 5].ravel().tolist()),
    "area.roi": roi(SHAPE + 0.5, "POLYGON"),
    "line.roi": roi(SHAPE, "POLYLINE"),
    "points.roi": roi(SHAPE, "POINT"),
}


@pytest.mark.parametrize("name", ONE_SHAPE)
def test_one_shape_in_every_format(tmp_path, name):
    path = save(tmp_path / name, ONE_SHAPE[name])
    (outline,) = io.read_contours(path)
    assert_allclose(outline.points, SHAPE, atol=0.05)
    (part,) = io.read_contours(path, points=[4, 0, 2])
    assert_allclose(part.points, SHAPE[[4, 0, 2]], atol=0.05)


def test_primitives_cover_the_same_pixels(tmp_path):
    """Each is drawn round columns 10 to 29 and rows 20 to 39."""
    picture = BytesIO()
    Image.new("L", (20, 20), 1).save(picture, "PNG")
    mask = base64.b64encode(picture.getvalue()).decode()
    shapes = labelme(
        ("rectangle", [[30, 40], [10, 20]]),
        ("circle", [[20, 30], [26, 38]]),
        ("line", [[0, 0], [5, 5]]),
        ("mask", [[10, 20], [29, 39]], "m", mask),
    )
    boxes = [
        roifile.ImagejRoi(
            roitype=kind, name=kind.name, left=10, top=20, right=30, bottom=40
        )
        for kind in (roifile.ROI_TYPE.RECT, roifile.ROI_TYPE.OVAL)
    ]
    roifile.roiwrite(tmp_path / "a.zip", boxes)
    outlines = io.read_contours(save(tmp_path / "a.json", shapes))
    outlines += io.read_contours(tmp_path / "a.zip")
    for outline, area in zip(outlines, [400, 314, 400, 400, 314], strict=True):
        assert_allclose(outline.points.mean(axis=0), [19.5, 29.5], atol=0.05)
        assert signed_area(outline.points) == pytest.approx(area, rel=0.02)


def test_columns_and_rows_in_any_order(tmp_path):
    points = np.random.default_rng(0).uniform(0, 99, (12, 2))
    cells = {
        f"{c}_{k + 1}": points[k, i] for i, c in enumerate("XY") for k in range(12)
    }
    names = sorted(cells)
    wide = f"file,{','.join(names)}\na.png,{','.join(str(cells[n]) for n in names)}"
    rows = sorted(f"{y},p{k},{x},a\n" for k, (x, y) in enumerate(points))
    for text in (wide, "y,landmark,x,image\n" + "".join(rows)):
        (outline,) = io.read_contours(save(tmp_path / "t.csv", text))
        assert_array_equal(outline.points, points)


def european(text):
    return text.replace(",", ";").replace(".", ",").replace("b,2", "b.2")


HABITS = {
    "semicolons": lambda text: text.replace(",", ";"),
    "tabs": lambda text: text.replace(",", "\t"),
    "spaces": lambda text: text.replace(",", "   "),
    "padding": lambda text: text.replace(",", " , "),
    "decimal commas": european,
    "quoted decimal commas": lambda text: "\n".join(
        '"' + line.replace(";", '","') + '"' for line in european(text).split()
    ),
    "mark": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "capitals": str.upper,
    "empty rows": lambda text: "\n,,,\n" + text.replace("\n", ",,\n,,\n\n"),
    "titles": lambda text: "sep=;\nName;Study of x and y, 2024\n\n" + european(text),
    "header again": lambda text: text + text.partition("\n")[0],
    "total": lambda text: text + "Total,1,2,3\n",
}


@pytest.mark.parametrize("habit", HABITS)
def test_tables_as_people_save_them(tmp_path, habit):
    for clean in (WIDE, LONG):
        expected = summary(save(tmp_path / "t.csv", clean))
        assert summary(save(tmp_path / "t.csv", HABITS[habit](clean))) == expected
    index = io.read_index(save(tmp_path / "index.csv", HABITS[habit](INDEX)))
    assert index.to_dict("list") == {
        "id": ["001", "002"],
        "subject": ["07", "07"],
        "phase": ["ED", "ES"],
        "spacing_x": [1.367, 1.367],
        "spacing_y": [0.5, 2],
    }


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("1,234;987.5", [1234, 987.5]),
        ("1.234,5;987", [1234.5, 987]),
        ("1,234;987,125", [1.234, 987.125]),
        ("0,125;1,234", [0.125, 1.234]),
        ("1 234,5;1,5e2", [1234.5, 150]),
    ],
)
def test_other_cells_settle_the_decimal_mark(tmp_path, cells, expected):
    path = save(tmp_path / "t.csv", f"x;y\n{cells}\n5;6\n7;9\n")
    assert io.read_contours(path)[0].points[0].tolist() == expected


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("t.csv", "x;y\n1,234;900\n5;6\n7;9", "line 2.*decimals or thousands"),
        ("t.csv", "x;y\n1.234;900\n5;6\n7;9", "line 2.*decimals or thousands"),
        ("t.csv", "x;y\n1,5;9\n5.5;6\n7;9", "line 3.*decimal comma"),
        ("t.csv", WIDE.replace("1.5", "1,5"), "line 2 has more cells"),
        ("t.csv", WIDE.replace(",70,", ",,"), "line 3 has no value for x1"),
        ("t.csv", WIDE.replace("x1,y1", "x4,y4"), "x1 is missing"),
        ("t.csv", WIDE.replace("x1", "X0"), "two columns"),
        ("t.csv", WIDE.partition("\n")[2].replace("b.2", "2"), "needs a header"),
        ("t.csv", WIDE.encode("utf-16"), "UTF-8"),
        ("t.csv", LONG.replace("a,2", "a,1"), "lines 3 and 4.*same point"),
        ("t.csv", LONG.replace("b,1,70,8\n", ""), "point missing"),
        ("t.csv", "rater,x,y\n" + "p,1,2\n" * 3 + "q,1,2\n" * 3, "'rater'"),
        ("t.txt", "row col\n" + lines(SHAPE), "name them y and x"),
        ("t.txt", "1O.5 3\n" + lines(SHAPE), "line 1 has '1O.5'"),
        ("t.pts", "n_points: 6\n{\n" + lines(SHAPE), "states 6 points but holds 5"),
        ("t.json", coco(segmentation={"counts": "0"}), "run-length"),
        ("t.json", coco(keypoints=[1, 2, 2, 0, 0, 0, 5, 9, 1]), "no position.* 1"),
        ("t.json", {"name": "a"}, "neither LabelMe"),
        ("t.roi", roi(SHAPE[:1], "POINT"), "no outline"),
        ("t.zip", "text", "not a readable ImageJ"),
        ("t.xlsx", "", r"read from \.json"),
    ],
)
def test_refusals_name_file_and_cause(tmp_path, name, content, cause):
    with pytest.raises(ValueError, match=f"{name}: .*{cause}"):
        io.read_contours(save(tmp_path / name, content))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (INDEX.replace("002", "001"), "lines 2 and 3"),
        (INDEX.replace("002,07", "002,"), "line 3 has no subject"),
        (INDEX.replace("spacing_y", "height"), "only spacing_x"),
        (INDEX.replace("spacing_x", "spacing_x (cm)"), "in mm"),
        (INDEX.replace("0.5", "0"), "line 2 needs a positive"),
        (INDEX.replace("id", "scan"), "column named id"),
    ],
)
def test_faulty_index(tmp_path, text, cause):
    with pytest.raises(ValueError, match=f"index.csv: .*{cause}"):
        io.read_index(save(tmp_path / "index.csv", text))


def test_choice_of_label_and_points(tmp_path):
    shapes = [("polygon", SHAPE.tolist(), name) for name in ("LV", "LA")]
    path = save(tmp_path / "a.json", labelme(*shapes))
    assert [o.label for o in io.read_contours(path, label="la")] == ["LA"]
    with pytest.raises(ValueError, match="labels are: LA, LV"):
        io.read_contours(path, label="RV")
    with pytest.raises(ValueError, match="numbered 0 to 4"):
        io.read_contours(path, points=range(48, 60))


def test_oversized_archive_is_refused_unread(tmp_path, monkeypatch):
    monkeypatch.setattr("skmanifoldseg.io._outline.MAX_FILE_BYTES", 2**20)
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.roi", bytes(2**21))
    with pytest.raises(ValueError, match="over 1 MiB"):
        io.read_contours(tmp_path / "a.zip")


@given(
    contours=arrays(float, (2, 4, 2), elements=st.floats(-50, 5000), unique=True),
    name=st.text("=+-@'\",;#0aé ", min_size=1, max_size=6).map(str.strip).filter(bool),
    frame=st.integers(0, 500),
)
@example(contours=np.arange(16.0).reshape(2, 4, 2), name='"=', frame=0)
def test_round_trips(scratch, contours, name, frame):
    contours[:, 0] += 10_000  # the first point is not the last
    with io.contour_writer(scratch / "a.csv") as write:
        write(name, contours[0], frame)
        write(name, contours[1])
    io.write_rois(scratch / "a.zip", contours, [name] * 2, frames=[frame, 0])
    io.write_labelme(scratch / "a.json", contours[0], "a.png", (9, 9), label=name)
    table, rois, drawn = (
        io.read_contours(scratch / f"a.{kind}") for kind in ("csv", "zip", "json")
    )
    for outlines in (table, rois, drawn):
        assert_allclose(
            [o.points for o in outlines], contours[: len(outlines)], atol=2e-3
        )
    assert [(o.id, o.frame) for o in table] == [(name, frame), (name, None)]
    assert [(o.label, o.frame) for o in rois] == [(name, frame), (name, 0)]
    assert drawn[0].label == name
    first_row = (scratch / "a.csv").read_text("utf-8").split("\n")[1]
    assert first_row.removeprefix('"')[0] not in "=+-@"


def test_failed_table_leaves_no_file(tmp_path):
    def write_unequal():
        with io.contour_writer(tmp_path / "a.csv") as write:
            write("a", SHAPE)
            write("b", SHAPE[:4])

    with pytest.raises(ValueError, match="b has 4 points"):
        write_unequal()
    assert not list(tmp_path.iterdir())


SCRAPS = [
    *(bytes([c]) for c in b'\0\xff\n\t ,;."#-e0x{[]'),
    b"null",
    b"1e999",
    b"[]",
    b"",
]


@settings(max_examples=300)
@given(
    name=st.sampled_from([*ONE_SHAPE, "index.csv", "table.csv"]),
    edits=st.lists(
        st.tuples(st.floats(0, 1), st.integers(0, 4), st.sampled_from(SCRAPS)),
        max_size=4,
    ),
)
def test_damage_gives_only_value_errors(scratch, name, edits):
    path = save(scratch / name, {"index.csv": INDEX, **ONE_SHAPE}.get(name, LONG))
    data = bytearray(path.read_bytes())
    for place, length, scrap in edits:
        at = int(place * len(data))
        data[at : at + length] = scrap
    path.write_bytes(data)
    with suppress(ValueError):
        if name == "index.csv":
            assert all(io.read_index(path)["id"])
        else:
            assert all(np.isfinite(o.points).all() for o in io.read_contours(path))


@pytest.mark.skipif("SKMANIFOLDSEG_FILES" not in os.environ, reason="no real samples")
@pytest.mark.parametrize(
    ("name", "n_outlines", "first_point"),
    [
        ("coco/labelme_export_polygons.json", 16, (250.31, 106.84)),
        ("coco/test_300w.json", 2, (268, 398.88)),
        ("csv/csv-example.csv", 58, (290, 108)),
        ("csv/data_landmark_mosquito_wings.csv", 127, (-0.49, 0.01)),
        ("imagej/freehand.roi", 1, (145.5, 25.5)),
        ("imagej/oval.roi", 1, (130.5, 76)),
        ("imagej/polygon.roi", 1, (68.5, 92.5)),
        ("labelme/apc2016_obj3.json", 4, (7.44, 80.26)),
        ("labelme/primitives.json", 6, (31.5, 34.5)),
        ("pts/tongue.pts", 1, (323.77, 672.85)),
        ("sunnybrook-dicom/IM-0001-0048-icontour-manual.txt", 1, (120.5, 137.5)),
    ],
)
def test_real_samples(name, n_outlines, first_point):
    outlines = io.read_contours(Path(os.environ["SKMANIFOLDSEG_FILES"], name))
    assert len(outlines) == n_outlines
    assert_allclose(outlines[0].points[0], first_point, atol=0.01)


def test_flat_contours_are_written_and_only_public_fields_are_read(tmp_path):
    io.write_rois(tmp_path / "a.zip", SHAPE.reshape(1, -1))
    (outline,) = io.read_contours(tmp_path / "a.zip")
    assert_allclose(outline.points, SHAPE)
    assert list(vars(outline)) == ["points", "id", "label", "frame", "slice"]
