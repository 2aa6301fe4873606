"""Welcome: a first failure, and its fix."""

from runtwice.checker.exercise import Exercise
from runtwice.checker.tables import Table
from runtwice.exercises.shop import PRODUCT, money
from runtwice.exercises.worlds.slices import Slice
from runtwice.exercises.worlds.staging import Staging

COLUMNS = (PRODUCT, money("price"))
MENU = Slice("menu", lambda scene: scene.sources["stg_menu"])

FIRST_FIX = Exercise(
    id="first-fix",
    unit=0,
    title="Copy the menu, safely",
    world=Staging((Table("stg_menu", COLUMNS, "item"),), (Table("menu", COLUMNS),), dated=False),
    model=MENU.model,
    promises=(
        MENU.first_run("The first run copies the menu"),
        MENU.twice(points=1),
        MENU.changes("A later run picks up changes to the menu", points=1),
    ),
    starter="INSERT INTO menu\nSELECT product, price FROM stg_menu;",
    hints=(
        "Step through the story and watch `menu`. What is in it when the second run begins?",
        "`INSERT` only ever adds. The load must first get rid of what the last run left.",
        "Put one more statement before the `INSERT`: `DELETE FROM menu;`",
    ),
)

EXERCISES = (FIRST_FIX,)
