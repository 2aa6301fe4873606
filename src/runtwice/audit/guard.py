"""Keep a script from writing anywhere but its copy of the database. It guards against accidents."""

import re

from runtwice.plumbing.script import Connection, Script, Statement, tokens

# Settings that name a place to write, or that switch writing on.
_UNSAFE = "path|director(y|ies)$|output|log|profil|secret|repositor|allow|^lock_|external_access"


def refuse_outside_writes(script: Script) -> None:
    for number, statement in enumerate(script.statements, 1):
        if why := _outside_write(statement):
            words = f"Statement {number} would write outside the copy, so nothing was run: {why}."
            raise script.error(words, statement.line)


def lock_settings(connection: Connection) -> None:
    found = connection.execute("SELECT name FROM duckdb_settings()").fetchall()
    safe = [n for (n,) in found if n.endswith("search_path") or not re.search(_UNSAFE, n)]
    connection.execute("SET allowed_configs = ?", [safe])
    connection.execute("SET lock_configuration = true")


def _outside_write(statement: Statement) -> str | None:
    # By words and not by kind: PREPARE, EXPLAIN ANALYZE and WITH can each wrap another statement.
    words = [text.upper() for _, _, text in tokens(statement.sql)]
    text = " ".join(word if word[0] not in "'\"$" else "?" for word in words)
    if any(word == "COPY" and _copies_out(words[at + 1 :]) for at, word in enumerate(words)):
        return "COPY ... TO writes a file"
    if re.search(r"\bEXPORT DATABASE\b", text):
        return "EXPORT DATABASE writes files"
    if re.search(r"\bPERSISTENT SECRET\b", text):
        return "a persistent secret is kept in a file"
    if statement.kind not in ("ATTACH", "LOAD", "EXPLAIN", "PREPARE"):
        return None
    if re.search(r"\bINSTALL\b", text):
        return "INSTALL writes files. Install the extension beforehand, and LOAD it"
    is_read_only = re.search(r"[(,] READ_?ONLY( TRUE)? [,)]", text)
    if re.search(r"\bATTACH\b", text) and not (is_read_only or "':MEMORY:'" in words):
        return "this ATTACH is writable. Add (READ_ONLY)"
    return None


def _copies_out(words: list[str]) -> bool:
    """Whether, outside parentheses, TO comes before FROM."""
    depth = 0
    for word in words:
        depth += (word == "(") - (word == ")")
        if depth < 0 or (not depth and word in ("TO", "FROM")):
            return word == "TO"
    return False
