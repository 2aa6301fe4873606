"""The learner's own copy of the course. Nothing here ever destroys an edit."""

import hashlib
import json
import shutil
from collections import defaultdict
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Literal

from runtwice.course import material
from runtwice.course.answers import read_notebook
from runtwice.course.material import MATERIAL
from runtwice.plumbing.errors import InputError

DEFAULT = Path("runtwice-course")
# What each file was when it was delivered. Without it, a file that differs counts as edited.
DELIVERED = Path(".runtwice", "delivered.json")

Fate = Literal["added", "updated", "current", "edited", "outdated"]


def is_copy(folder: Path) -> bool:
    return (folder / "labs").is_dir() and (folder / "notebooks").is_dir()


def enclosing_copy() -> Path | None:
    here = Path.cwd()
    return next(filter(is_copy, (here, *here.parents)), None)


def default_copy() -> Path:
    """The copy we are in, if any. A clone's own folders are the originals, not a copy."""
    found = enclosing_copy()
    if found is None:
        return DEFAULT
    return found / DEFAULT if (found / "src" / "runtwice").is_dir() else found


def existing_copy(folder: Path | None) -> Path:
    folder = folder or default_copy()
    if not (folder / "labs").is_dir():
        raise InputError(
            f"There is no copy of the course in {folder}. "
            "Name your copy's folder after the command, or make one with `runtwice start`."
        )
    return folder


def update(folder: Path) -> dict[Fate, list[Path]]:
    """Bring new files, and new versions of those the learner has not touched."""
    delivered = _delivered(folder)
    fates: dict[Fate, list[Path]] = defaultdict(list)
    for path in material.files():
        target, newest = folder / path, _digest(MATERIAL / path)
        known, present = delivered.get(path.as_posix()), target.exists() and _digest(target)
        if present not in (False, known, newest):
            fates["edited" if known == newest else "outdated"].append(path)
            continue
        if present != newest:
            _deliver(path, folder)
        fates["current" if present == newest else "updated" if present else "added"].append(path)
        delivered[path.as_posix()] = newest
    _record(folder, delivered)
    return fates


def reset(folder: Path, path: Path) -> Path | None:
    """Put back the course's version of a file. Returns the backup, if there was a file."""
    target, backup = folder / path, None
    if target.exists():
        stem = f"{path.parent}-{path.stem}-{datetime.now():%Y%m%d-%H%M%S}"
        names = (folder / "backups" / f"{stem}{f'-{n}' * (n > 1)}{path.suffix}" for n in count(1))
        backup = next(name for name in names if not name.exists())
        backup.parent.mkdir(exist_ok=True)
        shutil.copy2(target, backup)
    _deliver(path, folder)
    _record(folder, _delivered(folder) | {path.as_posix(): _digest(target)})
    return backup


def find_file(name: str) -> Path:
    """A lab by its unit's number or its name, or any file of the course by folder and name."""
    given, labs = Path(name), material.labs()
    if given.parent.name in material.FOLDERS:
        found = [path for path in material.files() if path.parts == given.parts[-2:]]
    else:
        found = [
            path
            for unit, path in labs.items()
            if given.stem.lower() in (str(unit), f"{unit:02}", path.stem, path.stem[3:])
        ]
    if not found:
        names = ", ".join(path.stem for path in labs.values())
        raise InputError(f"The course has no lab {name!r}. Its labs are {names}.")
    return found[0]


def solution(exercise: str, unit: int) -> str | None:
    """The solution, where the copy that we are in has one."""
    folder = enclosing_copy()
    for path in sorted(folder.glob(f"solutions/{unit:02}-*.ipynb")) if folder else ():
        try:
            answers = read_notebook(path)
        except InputError:
            continue  # a damaged solution must not get in the way of a check
        for answer in answers:
            if answer.exercise == exercise:
                return answer.text.strip()
    return None


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def _deliver(path: Path, folder: Path) -> None:
    _write(folder / path, (MATERIAL / path).read_bytes())


def _write(target: Path, content: bytes) -> None:
    """All or nothing: half a file would pass for the learner's edit."""
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{target.name}.partial")
    partial.write_bytes(content)
    partial.replace(target)


def _delivered(folder: Path) -> dict[str, str]:
    try:
        return dict(json.loads((folder / DELIVERED).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def _record(folder: Path, delivered: dict[str, str]) -> None:
    _write(folder / DELIVERED, json.dumps(delivered, indent=1).encode())
