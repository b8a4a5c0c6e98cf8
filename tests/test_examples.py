import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["example.py"])


def run_page(name):
    page = (ROOT / "docs" / name).read_text(encoding="utf-8")
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)
    return names


# What each example must print, between which bounds, and the picture it writes.
EXAMPLES = {
    "quick_start": (r"Held-out Dice: (\S+)", 0.9, 1, "demo.png"),
    "grid_search": (r"32}: Dice (\S+)", 0.6, 1, None),
    "own_object_from_masks": (r"masks: (\S+)", 0.9, 1, "own_object.png"),
    "manifold_alone": (r"shapes: (\S+)", 0.9, 1, "manifold.png"),
    "ejection_fraction": (r"error of EF: (\S+)", 0, 8, "ejection_fraction.png"),
}


@pytest.mark.parametrize("name", sorted(p.stem for p in ROOT.glob("examples/*.py")))
def test_example(name, capsys):
    pattern, low, high, picture = EXAMPLES[name]
    runpy.run_path(str(ROOT / "examples" / f"{name}.py"), run_name="__main__")
    printed = capsys.readouterr()
    assert low < float(re.search(pattern, printed.out)[1]) < high
    assert ("100%" in printed.err) == (name == "quick_start")
    if picture:
        assert Path(picture).read_bytes().startswith(b"\x89PNG")


def test_shapes_alone_do_not_import_torch():
    script = (
        "import sys, skmanifoldseg as s; "
        "s.LarsLandmarkSelector, s.metrics, s.datasets, s.measure, s.plotting, s.io; "
        "print({'torch', 'matplotlib'} & set(sys.modules))"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed.strip() == "set()"


def test_user_guide_runs():
    names = run_page("user_guide.md")
    assert names["model"].predict(names["new_images"]).shape == (6, 33, 2)


def test_measuring_page_runs():
    names = run_page("measuring.md")
    assert names["contours"].shape == (10, 32, 2)
    assert names["edv"] > names["esv"] > 0


def test_plotting_page_runs():
    assert all(ax.has_data() for ax in run_page("plotting.md")["axes"].values())
