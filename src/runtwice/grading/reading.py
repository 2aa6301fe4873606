"""Find a submission's answers, through the accidents that befall notebooks."""

import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from io import BytesIO
from pathlib import PurePath

from runtwice.checker.player import MAX_CHARACTERS
from runtwice.course.answers import MAX_MEGABYTES, Answer, Cell, answers_in, cells_of, parse_cell
from runtwice.course.assignment import Assignment
from runtwice.exercises import EXERCISES
from runtwice.grading.uploads import Upload, in_zip
from runtwice.plumbing.errors import InputError

MOST_NOTEBOOKS = 500  # of one student
MOST_MEGABYTES = 1000  # that are read for one student
MOST_VERSIONS = 10  # of one student's answer to one exercise

# An answer cell's first line, after a slip: commented out, fenced, or with something above it.
_STRAY = re.compile(r"(?im)^[ \t#]*%{1,2}[ \t]*answer[ \t]+(\S+)[^\n]*")
_COULD_BE_NOTEBOOK = (".ipynb", ".json", ".txt")


@dataclass
class Work:
    answers: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    notes: list[str] = field(default_factory=list)
    # Something that may hold answers could not be read, so a missing answer is not a zero.
    in_doubt: bool = False

    def doubt(self, note: str) -> None:
        self.notes.append(note)
        self.in_doubt = True


def read(uploads: Sequence[Upload], assignment: Assignment) -> Work:
    work, others = Work(), []
    for name, cells in _Reader(work).notebooks(uploads):
        found = {answer.exercise: answer for answer in answers_in(cells)}
        others += [id for id in found if id not in assignment.exercises]
        strays = dict(_strays(cells, assignment))
        for id, exercise in assignment.exercises.items():
            answer = found.get(id)
            if id in strays and (not answer or exercise.is_starter(answer.text)):
                answer, slip = strays[id]
                work.notes.append(f"{id}: {slip}, and was graded all the same.")
            elif answer and answer.cells > 1:
                work.notes.append(
                    f"{id}: {answer.cells} cells of {name} answer it. The last counts."
                )
            # One character too many is enough for the checker to refuse it.
            if answer and (text := answer.text[: MAX_CHARACTERS + 1]) not in work.answers[id]:
                work.answers[id].append(text)
    for id, versions in list(work.answers.items()):
        exercise = assignment.exercises[id]
        versions[:] = [text for text in versions if not exercise.is_starter(text)] or versions[:1]
        if len(versions) > MOST_VERSIONS:
            work.doubt(f"{id}: the files hold more than {MOST_VERSIONS} different answers.")
            del work.answers[id]
        elif len(versions) > 1:
            work.notes.append(f"{id}: the files hold {len(versions)} answers. The best counts.")
    if missing := [id for id in assignment.exercises if id not in work.answers]:
        if others and not work.answers:
            answered = ", ".join(other[:40] for other in list(dict.fromkeys(others))[:3])
            work.notes.append(f"This looks like the wrong lab: it answers {answered}.")
        elif not work.in_doubt:
            work.notes.append(f"No answer cell for {', '.join(missing)}.")
    return work


def _strays(
    cells: Sequence[Cell], assignment: Assignment
) -> Iterator[tuple[str, tuple[Answer, str]]]:
    """Cells that were meant as answers, though Jupyter would not take them for that."""
    ids = [*EXERCISES, *assignment.exercises]
    for kind, source in cells:
        proper = parse_cell(source) if kind == "code" else None
        source = re.sub("\r\n?", "\n", source)
        if (proper and proper.exercise in ids) or not (match := _STRAY.search(source)):
            continue
        typed = match[1][:100]
        for id in get_close_matches(typed.lower().replace("_", "-"), ids, n=1, cutoff=0.8):
            text = re.sub(r"(?m)^```\w*$", "", source[match.end() :])
            if kind != "code":
                slip = f"its cell is of type {kind[:20]}, not code"
            elif typed != id:
                slip = f"its id is typed as {typed!r}"
            else:
                slip = "its cell does not start with `%%answer` and the id alone"
            if id in assignment.exercises and not assignment.exercises[id].is_starter(text):
                yield id, (Answer(id, text), slip)


class _Reader:
    """Reads one student's notebooks, within that student's limits."""

    def __init__(self, work: Work) -> None:
        self.work, self.count, self.size = work, 0, 0

    def notebooks(self, uploads: Sequence[Upload]) -> Iterator[tuple[str, list[Cell]]]:
        if not uploads:
            self.work.notes.append("No file was handed in.")
        try:
            yield from self._notebooks(uploads, in_a_zip=False)
        except InputError as error:
            self.work.doubt(str(error))
        except Exception as error:  # one student's file must not stop the class
            self.work.doubt(f"The files could not all be read: {type(error).__name__}: {error}")

    def _notebooks(
        self, uploads: Sequence[Upload], *, in_a_zip: bool
    ) -> Iterator[tuple[str, list[Cell]]]:
        own = _own_work(uploads)
        likely = [u for u in own if _suffix(u) in (".ipynb", ".zip") or u.trouble or _is_loose(u)]
        for upload in likely or own[:20]:  # with no notebook in sight, one may have been renamed
            name = "/".join(upload.parts[1:] or upload.parts)[-120:]
            is_likely = _suffix(upload) == ".ipynb" or not likely or len(likely) == 1
            content = self._content(upload, name, complain=is_likely or not upload.trouble)
            if content is None:
                continue
            if content.startswith(b"PK") and not in_a_zip and _suffix(upload) != ".docx":
                yield from self._zipped(content, name)
                continue
            try:
                yield name, cells_of(content, name)
            except InputError as error:
                if is_likely:
                    self.work.doubt(str(error))

    def _zipped(self, content: bytes, name: str) -> Iterator[tuple[str, list[Cell]]]:
        try:
            archive = zipfile.ZipFile(BytesIO(content))
        except zipfile.BadZipFile:
            self.work.doubt(f"{name} is a damaged zip file.")
            return
        inner = [
            u._replace(parts=("", name, *u.parts)) for u in in_zip(archive, name) if u.parts[-1]
        ]
        yield from self._notebooks(inner, in_a_zip=True)

    def _content(self, upload: Upload, name: str, *, complain: bool) -> bytes | None:
        trouble = upload.trouble
        if upload.size > MAX_MEGABYTES * 2**20:
            trouble = f"is larger than {MAX_MEGABYTES} MB"
        elif not trouble:
            self.count, self.size = self.count + 1, self.size + upload.size
            if self.count > MOST_NOTEBOOKS or self.size > MOST_MEGABYTES * 2**20:
                raise InputError(
                    f"Only the first {MOST_NOTEBOOKS} files, or {MOST_MEGABYTES:,} MB, were read."
                )
            try:
                return upload.read()
            except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
                trouble = f"could not be read: {getattr(error, 'strerror', None) or error}"
        if complain:
            self.work.doubt(f"{name} {trouble}.")
        return None


def _suffix(upload: Upload) -> str:
    return PurePath(upload.parts[-1]).suffix.lower()


def _is_loose(upload: Upload) -> bool:
    """A notebook that a browser or an editor has given another extension."""
    return len(upload.parts) <= 2 and _suffix(upload) in _COULD_BE_NOTEBOOK


def _own_work(uploads: Sequence[Upload]) -> list[Upload]:
    """A copy of the course holds its solutions, and backups of labs that were reset."""
    folders = {upload.parts[:n] for upload in uploads for n in range(len(upload.parts))}
    copies = {folder[:-1] for folder in folders if folder[-1:] in (("labs",), ("notebooks",))}
    theirs = {(*copy, name) for copy in copies for name in ("solutions", "backups")}
    return [u for u in uploads if not any(u.parts[:n] in theirs for n in range(len(u.parts)))]
