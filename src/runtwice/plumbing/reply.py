"""Find the SQL in a reply that was pasted with its prose."""

import re

_BLOCK = re.compile(r"(?ms)^[ \t]*```(?P<label>[^\n`]*)\n(?P<code>.*?)^[ \t]*```[ \t]*$")


def sql_in(text: str) -> str:
    """The fenced SQL blocks, each on its own lines. Text with no block is SQL already."""
    blocks = list(_BLOCK.finditer(text))
    # Beside a labelled block, a bare one is more likely to show output than to be run.
    chosen = [block for block in blocks if re.search("(?i)sql|duckdb|jinja", block["label"])]
    sql, position = "", 0
    for block in chosen or [block for block in blocks if not block["label"].strip()]:
        sql += "\n" * text.count("\n", position, block.start("code")) + block["code"] + ";"
        position = block.end("code")
    return sql or text
