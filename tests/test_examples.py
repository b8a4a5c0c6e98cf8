import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def run(*args, cwd):
    command = [sys.executable, *args]
    return subprocess.run(command, cwd=cwd, check=True, capture_output=True, text=True)


def test_quick_start(tmp_path):
    result = run(ROOT / "examples/quick_start.py", cwd=tmp_path)
    assert float(re.search(r"Held-out Dice: (\S+)", result.stdout)[1]) > 0.9
    assert "100%" in result.stderr
    assert (tmp_path / "demo.png").read_bytes().startswith(b"\x89PNG")


def test_shapes_alone_do_not_import_torch(tmp_path):
    script = (
        "import sys, skmanifoldseg as s; "
        "s.LarsLandmarkSelector, s.metrics, s.datasets; "
        "print('torch' in sys.modules)"
    )
    assert run("-c", script, cwd=tmp_path).stdout.strip() == "False"


def test_user_guide_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = (ROOT / "docs/user_guide.md").read_text(encoding="utf-8")
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)
    assert names["model"].predict(names["new_images"]).shape == (6, 33, 2)
