import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from build_notebooks import lab, refresh
from known_answers import ROOT

from runtwice.course.answers import parse_cell
from runtwice.course.lab import WIDGET


def notebooks(*folders):
    paths = [path for folder in folders for path in sorted(ROOT.glob(f"{folder}/*.ipynb"))]
    return pytest.mark.parametrize("path", paths, ids=lambda p: f"{p.parent.name}/{p.stem}")


def read(path):
    return nbformat.read(path, as_version=4)


def nbval(path, mode):
    command = [sys.executable, "-m", "pytest", mode, "--nbval-current-env", "-o", "addopts="]
    command += ["-q", "-p", "no:cacheprovider", path]
    return subprocess.run(command, capture_output=True, encoding="utf-8")


@notebooks("notebooks", "solutions")
def test_stored_outputs_are_what_running_gives(path, request):
    if "%%engines" in path.read_text("utf-8"):
        request.getfixturevalue("postgres")
    result = nbval(path, "--nbval")
    assert result.returncode == 0, result.stdout


def test_the_dialects_lesson_runs_with_no_postgres(tmp_path, monkeypatch):
    monkeypatch.setenv("RUNTWICE_POSTGRES", str(tmp_path))
    lesson = shutil.copy(ROOT / "notebooks" / "05-merge-dialects.ipynb", tmp_path)
    refresh(Path(lesson))
    text = Path(lesson).read_text("utf-8")
    assert "will come from a model, because no PostgreSQL" in text
    assert "PostgreSQL (model): ('Scone', 4), ('Tea', 99)" in text
    assert "PostgreSQL 18" not in text


@notebooks("labs")
def test_lab_runs(path):
    result = nbval(path, "--nbval-lax")
    assert result.returncode == 0, result.stdout


def test_a_broken_sql_cell_turns_the_suite_red(tmp_path):
    cells = ["%reload_ext runtwice", "%%sql\nSELECT 1", "%%sql\nSELECT * FROM nope"]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(c) for c in cells])
    nbformat.write(notebook, tmp_path / "broken.ipynb")
    assert "1 failed, 2 passed" in nbval(tmp_path / "broken.ipynb", "--nbval-lax").stdout


def test_a_changed_number_or_a_missing_error_turns_the_suite_red(tmp_path):
    text = (ROOT / "notebooks" / "02-templating.ipynb").read_text("utf-8")
    text = text.replace("'{{ dss }}'\"", "'{{ ds }}'\"").replace("<b>2021</b>", "<b>2020</b>")
    (tmp_path / "changed.ipynb").write_text(text, "utf-8")
    assert "2 failed" in nbval(tmp_path / "changed.ipynb", "--nbval").stdout


def test_labs_are_generated_from_the_solutions():
    generated = {path.name: lab(path) for path in ROOT.glob("solutions/*.ipynb")}
    assert {path.name: read(path) for path in ROOT.glob("labs/*.ipynb")} == generated


@notebooks("notebooks")
def test_lesson_has_its_parts(path):
    cells = read(path).cells
    code = [cell.source for cell in cells if cell.cell_type == "code"]
    assert "By the end you can" in cells[0].source
    assert "an estimate" in cells[0].source
    assert cells[-1].source.startswith("## Key points")
    assert any("explore." in source for source in code)
    assert any("image/png" in o.get("data", ()) for c in cells for o in c.get("outputs", ()))
    predictions = [cell for cell in cells if cell.source.startswith("%%predict")]
    assert len(predictions) >= 2
    for cell in predictions:
        truth = re.search("gives <b>(.*?)</b>", cell.outputs[0].data["text/html"])[1]
        assert f" {truth} " in cell.source.split("\n")[0].split('"', 2)[2].replace('"', " ") + " "


@notebooks("notebooks", "solutions", "labs")
def test_notebook_is_fit_to_publish(path):
    notebook, text = read(path), path.read_text("utf-8")
    nbformat.validate(notebook)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert code[0].source.startswith("%reload_ext runtwice")
    assert WIDGET not in text
    assert not re.search(r"/(home|root|tmp|Users)/|site-packages", text)
    assert str(ROOT) not in text
    assert path.parent.name != "notebooks" or not any(parse_cell(cell.source) for cell in code)
    for link in re.findall(r"\]\((?!http)([^)]+)\)", text):
        assert (path.parent / link).exists()


def test_the_data_is_what_its_script_makes(tmp_path):
    subprocess.run([sys.executable, ROOT / "data" / "make.py", tmp_path], check=True)
    made = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    assert made == {path.name: path.read_bytes() for path in ROOT.glob("data/*.csv")}
