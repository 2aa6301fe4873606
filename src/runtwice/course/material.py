"""Where the course's notebooks and data are."""

from pathlib import Path

FOLDERS = ("notebooks", "labs", "solutions", "data")
WELCOME = Path("labs", "00-welcome.ipynb")
ASSIGNMENT, HANDOUT = Path("assignment.toml"), Path("assignment.ipynb")  # in a handout

WIDGET = "application/vnd.jupyter.widget-view+json"
KERNEL = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the folders inside the package. In a checkout they are at the top.
MATERIAL = _PACKAGE / "material" if (_PACKAGE / "material").is_dir() else _PACKAGE.parents[1]


def files() -> list[Path]:
    """Everything a learner's copy gets, as paths within it."""
    found = (path for folder in FOLDERS for path in (MATERIAL / folder).iterdir())
    return sorted(path.relative_to(MATERIAL) for path in found if path.is_file())


def labs() -> dict[int, Path]:
    """Each unit's lab, as a path within a copy."""
    return {int(path.name[:2]): path for path in files() if path.parts[0] == "labs"}
