"""The user's database, which is only ever read, and the copies that runs are given."""

import glob
import os
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

import duckdb

from runtwice.plumbing.errors import InputError
from runtwice.plumbing.script import Connection, connect, literal

LONG_AGO = 10**9  # a fresh copy's time of modification, so that any write shows


def attach(connection: Connection, path: Path, name: str) -> None:
    connection.execute(f"ATTACH {literal(str(path))} AS {name} (TYPE duckdb, READ_ONLY)")


@contextmanager
def held(database: Path) -> Iterator[None]:
    """While this lasts, DuckDB lets no other process open the file to write."""
    if not database.is_file():
        raise InputError(f"There is no database file {database}.")
    with closing(connect(threads=1)) as connection:
        try:
            attach(connection, database.absolute(), "theirs")
        except duckdb.Error as error:
            reason = str(error).splitlines()[0]
            if any(sign in reason for sign in ("set lock", "handle conflict", "another process")):
                raise InputError(
                    f"{database} is in use. Close the program or the connection that has it open."
                    f"\n{reason}"
                ) from None
            raise InputError(f"{database} cannot be read as a DuckDB database. {reason}") from None
        yield


class Copies:
    """Each has the original's file name, which SQL may use as the name of the database."""

    def __init__(self, database: Path, folder: Path) -> None:
        real = database.resolve()
        self._folder, self.original = folder, folder / real.name
        with held(database):
            # Commits that are only in the log come too. Closing the file itself ends the hold.
            for log in real.parent.glob(f"{glob.escape(real.name)}.wal*"):
                shutil.copyfile(log, f"{self.original}{log.name.removeprefix(real.name)}")
            shutil.copyfile(real, self.original)
        connect(self.original).close()  # which folds the log in

    def fresh(self) -> Path:
        copy = Path(mkdtemp(dir=self._folder), self.original.name)
        shutil.copyfile(self.original, copy)
        os.utime(copy, (LONG_AGO, LONG_AGO))
        return copy


def was_written(copy: Path) -> bool:
    return copy.stat().st_mtime != LONG_AGO or Path(f"{copy}.wal").exists()


def discard(copy: Path) -> None:
    shutil.rmtree(copy.parent)


@contextmanager
def copies_of(database: Path) -> Iterator[Copies]:
    with TemporaryDirectory(prefix="runtwice-audit-") as folder:
        yield Copies(database, Path(folder))
