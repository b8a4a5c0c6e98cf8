"""Run the Python of the README and of each page, top to bottom."""

import re
from pathlib import Path

import joblib
import pytest
from numpy.testing import assert_allclose

import skmanifoldseg as sms

ROOT = Path(__file__).parents[1]
PAGES = {
    path.stem: path.read_text("utf-8")
    for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
}
BLOCK = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)


def check_user_guide(page):
    assert_allclose(
        page["outlines"], page["model"].predict(page["new_images"]), atol=0.1
    )


def check_confidence(page):
    assert page["result"].found.tolist() == [True] * 4 + [False, True]
    assert page["to_review"][0] == 4
    assert len(page["beats"]) == 2


def check_measuring(page):
    assert page["contours"].shape == (10, 32, 2)
    assert page["edv"] > page["esv"] > 0


def check_own_data(page):
    assert len(page["data"].images) == len(page["data"].contours) == 8


def check_plotting(page):
    assert all(ax.has_data() for ax in page["axes"].values())


def check_scans(page):
    assert page["scan"].frames.shape == page["labels"].shape == (30, 240, 320)


CHECKS = {
    "user_guide": check_user_guide,
    "confidence": check_confidence,
    "measuring": check_measuring,
    "own_data": check_own_data,
    "plotting": check_plotting,
    "scans": check_scans,
}


@pytest.mark.parametrize("name", [name for name in PAGES if BLOCK.search(PAGES[name])])
def test_page_runs(name, tmp_path, monkeypatch, model):
    monkeypatch.chdir(tmp_path)
    joblib.dump(model, "lv.joblib")
    # The pages show the default training, which is too long for a test.
    for step in (sms.DBNRigidDetector, sms.DBNContourRegressor):
        monkeypatch.setattr(step, "_full_steps", 12)
    page = {}
    exec(compile("\n".join(BLOCK.findall(PAGES[name])), f"<{name}>", "exec"), page)
    if name in CHECKS:
        CHECKS[name](page)


def test_links_of_the_readme_lead_to_files():
    """Sphinx checks those of the other pages."""
    links = re.findall(r"\]\(([^:#)]+)[#)]", PAGES["README"])
    assert links
    assert [link for link in links if not (ROOT / link).exists()] == []
