"""Files that land whole, in any order, are cleared away, and are sometimes sent again."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from runtwice.checker.dice import Dice
from runtwice.checker.story import PLAIN_DAY, Change, Moment, Run, Story
from runtwice.checker.tables import State, Table
from runtwice.checker.world import Plot, World
from runtwice.exercises.shop import key, money, only, text
from runtwice.plumbing.diff import Row, diff, spell_briefly, spell_rows
from runtwice.plumbing.template import DAY

FILE_NAME = only(text("file_name", [f"till-{letter}.csv" for letter in "abcdefghijkl"]), bool)
LANDING = Table("landing", (FILE_NAME, key("sale_id"), money("amount")))
FILE_SALES = Table("sales", LANDING.columns[1:])
LEDGER = Table("loaded_files", (FILE_NAME,))


def by_file(rows: Sequence[Row]) -> dict[str, list[Row]]:
    files = defaultdict(list)
    for row in rows:
        files[row.file_name].append(row)
    return files


class Files(World):
    sources = (LANDING,)
    targets = (FILE_SALES, LEDGER)
    dated = False

    def permits(self, story: Sequence[Moment]) -> bool:
        """A file never changes, and stays until a complete run has seen it."""
        contents: dict[str, list[Row]] = {}
        loaded: set[str] = set()
        for moment in story:
            files = by_file(moment.sources[LANDING.name])
            if any(diff(contents.setdefault(name, rows), rows) for name, rows in files.items()):
                return False
            if set(contents) - loaded - set(files):
                return False
            if not moment.run.crash_after:
                loaded |= set(files)
        return True

    def describe(
        self, table: Table, changes: Sequence[Change], before: State, run: Run
    ) -> Iterator[str]:
        for name in by_file([old for _, old, new in changes if old and not new]):
            yield f"The file {spell_briefly(name)} is cleared from landing."
        for name, rows in by_file([new for _, _, new in changes if new]).items():
            yield f"The file {spell_briefly(name)} lands, with {spell_rows([r[1:] for r in rows])}."

    def ordinary(self, dice: Dice) -> Story:
        return self._tell(
            self._files(dice, FILE_NAME.plain), "bc", "bcd", "bcdf", "abcdf", "aefg", "ef"
        )

    def awkward(self, dice: Dice) -> Iterator[Story]:
        plain = self._files(dice, FILE_NAME.plain)
        # In order, then not: gone and back, one for another, and a file like an earlier one.
        plain["e"] = [row._replace(file_name=FILE_NAME.plain[4]) for row in plain["d"]]
        yield self._tell(plain, "", "b", "b", "", "b", "c", "bd", "de", "bcde", "g", "f", "", "ag")
        pairs = [name for pair in dice.lookalikes(FILE_NAME) for name in pair]
        names = list(
            dict.fromkeys(
                [*pairs, *dice.awkward(FILE_NAME), "till-a.csv.1", "till-a", "till-_.csv"]
            )
        )
        odd = self._files(dice, names, odd=0.5)
        odd["a"] += dice.awkward_rows(LANDING, file_name=names[0])
        everything = "".join(odd)
        yield self._tell(odd, "a", everything[1::2], everything, everything)
        crowd = self._files(dice, [f"{number}.csv" for number in range(dice.crowd)])
        yield self._tell(crowd, "".join(crowd)[::2], "".join(crowd))

    def _files(self, dice: Dice, names: Sequence[str], odd: float = 0) -> dict[str, list[Row]]:
        """Each file's rows, under a letter. Rows repeat, within a file and between files."""
        files = {}
        for number, name in enumerate(names):
            rows = [dice.row(LANDING, odd, file_name=name) for _ in range(dice.randint(1, 2))]
            files[chr(ord("a") + number)] = rows + rows[: number % 2]
        return files

    def _tell(self, files: dict[str, list[Row]], *landings: str) -> Story:
        """A run after each landing, which is the letters of the files that are there."""
        rows = dict(enumerate((letter, row) for letter in files for row in files[letter]))
        plot = Plot()
        for number, landing in enumerate(map(set, landings)):
            for handle, (letter, row) in rows.items():
                if letter in landing and handle not in plot.rows(LANDING):
                    plot.put(LANDING, handle, row)
                elif letter not in landing and handle in plot.rows(LANDING):
                    plot.remove(LANDING, handle)
            plot.run(PLAIN_DAY + number // 2 * DAY)
        return plot.story
