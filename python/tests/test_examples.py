"""The notebook, the manual's page, and installing from source."""

import doctest
import os
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
import tablebayes
from nbclient import NotebookClient


def test_the_notebook_runs_and_draws(root: Path) -> None:
    assert Path(tablebayes.__file__).is_relative_to(sys.prefix)
    folder = root / "examples/notebook"
    notebook = nbformat.read(folder / "churn.ipynb", as_version=4)
    NotebookClient(notebook, timeout=600, startup_timeout=600, resources={"metadata": {"path": folder}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    html = "".join(output.get("data", {}).get("text/html", "") for output in outputs)
    for drawn in ("4,930 rows", "90% interval", "Month-to-month", "importance", "The drift check passed"):
        assert drawn in html
    assert any("\r" in output.get("text", "") for output in outputs), "no progress was shown"


def test_the_manual_shows_real_output(root: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(root)
    page = (root / "docs/python.md").read_text().replace("```", "\n")
    examples = doctest.DocTestParser().get_doctest(page, {}, "python.md", None, None)
    results = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE).run(examples)
    assert results.attempted > 0
    assert results.failed == 0


def test_installs_from_a_git_url(tmp_path: Path, model: tablebayes.Model) -> None:
    """Pip clones the last commit, and builds the program and the extension there."""
    url = "git+" + Path(os.environ["CHECKOUT"]).as_uri()
    subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", tmp_path, url], check=True)
    script = """
import sys, tablebayes
model = tablebayes.open(sys.argv[1])
print(tablebayes.__file__, model.connect().sql("SELECT bn_value(getvariable('model'), 'count(*)')").fetchone()[0])
"""
    printed = subprocess.check_output([sys.executable, "-c", script, model.path], cwd=tmp_path, text=True)
    assert printed.split() == [str(tmp_path / "tablebayes/__init__.py"), "4930.0"]
