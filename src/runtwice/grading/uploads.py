"""The files in a folder or a zip. A zip is read where it is, so its paths never reach the disk."""

import os
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from runtwice.plumbing.errors import InputError

MOST_FILES = 500_000

_NOISE = (
    "__MACOSX",
    "__pycache__",
    "node_modules",
    "site-packages",
    "lost+found",
    "Thumbs.db",
    "desktop.ini",
)


class Upload(NamedTuple):
    parts: tuple[str, ...]
    size: int
    read: Callable[[], bytes]
    trouble: str = ""  # why it will not be read


def is_noise(name: str) -> bool:
    return name.startswith(".") or name in _NOISE


def in_folder(folder: Path, leave_out: set[Path]) -> Iterator[Upload]:
    """A folder stands as an upload with a last part of "", so that an empty one is noticed."""
    pending: list[tuple[str, ...]] = [()]
    count = 0
    while pending:
        parts = pending.pop()
        try:
            entries = sorted(os.scandir(folder.joinpath(*parts)), key=lambda entry: entry.name)
        except OSError as error:
            if not parts:
                raise
            yield Upload(parts, 0, bytes, f"could not be opened: {error.strerror}")
            continue
        _limit(count := count + len(entries), folder)
        for entry in entries:
            here, path = (*parts, entry.name), Path(entry.path)
            if is_noise(entry.name) or path in leave_out:
                continue
            if entry.is_symlink():  # it could lead to another student's work
                yield Upload(here, 0, bytes, "is a link, and links are not followed")
            elif entry.is_dir():
                pending.append(here)
                yield Upload((*here, ""), 0, bytes)
            elif entry.is_file():
                yield Upload(here, entry.stat().st_size, path.read_bytes)


def in_zip(archive: zipfile.ZipFile, name: object) -> Iterator[Upload]:
    _limit(len(archive.infolist()), name)
    for info in archive.infolist():
        names = info.filename.replace("\\", "/").split("/")
        parts = tuple(part for part in names if part not in ("", ".", ".."))
        if parts and not any(map(is_noise, parts)):
            yield Upload(
                parts + ("",) * info.is_dir(), info.file_size, partial(_read, archive, info)
            )


def _read(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> bytes:
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        # Python unpacks the other kinds with no bound on their size.
        raise zipfile.BadZipFile("it is compressed in an unusual way. Unzip it first")
    with archive.open(info) as file:
        return file.read(info.file_size + 1)  # never more than it declared, whatever it holds


def _limit(count: int, name: object) -> None:
    if count > MOST_FILES:
        raise InputError(f"{name} holds more than {MOST_FILES:,} files.")
