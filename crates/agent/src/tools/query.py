"""Runs the SQL on stdin with DuckDB, and prints the result as CSV.

DuckDB finds a CSV file's delimiter and types by itself, but takes `1,5` for text and `1.234` for a fraction. So each CSV
file that is named as a table gets a view of the same name, which DuckDB prefers to the file.
"""

from __future__ import annotations

import codecs
import csv
import io
import itertools
import os
import re
import sys
import tempfile
from typing import Any

try:
    import duckdb  # type: ignore[import-not-found]
except ImportError:
    sys.exit(
        "the sandbox's Python has no duckdb. Add it with install_package, or use Soundstage's images/standard"
    )

MAX_ROWS = 100_000
PATH = r"""(?:'(?:[^']|'')+\.[ct]sv'|"(?:[^"]|"")+\.[ct]sv")"""
TABLE = re.compile(rf"read_csv(?:_auto)?\s*\(\s*({PATH})\s*\)|{PATH}", re.IGNORECASE)
TOTAL = re.compile(r"^\W*((grand )?totals?|sum|summe|gesamt)\W*[,;\t|]", re.IGNORECASE)
SPACES = " \u00a0\u202f'\u2019"
# A number, by its decimal mark.
NUMBER = {
    mark: rf"[+-]?(0|[1-9]\d*|[1-9]\d{{0,2}}([{group}{SPACES}]\d{{3}})+)([{mark}]\d+)?([eE][+-]?\d+)?"
    for mark, group in (",.", ".,")
}


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def identifier(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def inspect(path: str) -> tuple[str, bool]:
    """The encoding, and whether DuckDB takes the file as it is."""
    try:
        with open(path, encoding="utf-8-sig") as text:
            has_blanks = any(line.isspace() and line != "\n" for line in text)
            return "utf-8-sig", not has_blanks and not isinstance(text.newlines, tuple)
    except UnicodeDecodeError:
        # Excel saves "Unicode text" as UTF-16, and plain CSV in Windows' own code page.
        with open(path, "rb") as file:
            is_wide = file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    encoding = "utf-16" if is_wide else "cp1252"
    print(f"Note: {path} is not in UTF-8, and was read as {encoding}.")
    return encoding, False


def clean_copy(
    path: str, encoding: str, delimiter: str, skip: int, scratch: str
) -> str:
    descriptor, copy = tempfile.mkstemp(".csv", dir=scratch)
    with open(path, encoding=encoding, newline="") as source:
        rows = itertools.islice(csv.reader(source, delimiter=delimiter), skip, None)
        with open(descriptor, "w", newline="") as target:
            csv.writer(target, delimiter=delimiter).writerows(
                row for row in rows if "".join(row).strip()
            )
    return copy


def layout(path: str, encoding: str) -> tuple[str, int]:
    """The delimiter, and how many rows stand above the table: Excel's `sep=`, titles and empty ones."""
    with open(path, encoding=encoding, newline="") as file:
        sample = "".join(itertools.islice(file, 200))

    def rows(delimiter: str) -> list[list[str]]:
        return list(csv.reader(io.StringIO(sample, newline=""), delimiter=delimiter))

    def fit(delimiter: str) -> tuple[int, bool]:
        """How many rows have the commonest width. In a tie, the commas are the ones within numbers."""
        widths = [len(row) for row in rows(delimiter) if len(row) > 1]
        return max(map(widths.count, widths), default=0), delimiter != ","

    named = re.match(r'"?sep=(.)"?\s', sample)
    delimiter = named[1] if named else max(";,\t|", key=fit)
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows(delimiter)]
    # One column of decimal commas looks like two columns below a title.
    if not named and re.fullmatch(
        r"[^,;\t|\n]*\n(\s*-?[\d.]+(,\d+)?\r?(\n|$))+\s*", sample
    ):
        return ";", 0
    least = 2 if max(filled, default=0) > 1 else 1
    is_header = [
        count >= least or (len(row) == 2 and bool(row[1].strip()))
        for count, row in zip(filled, rows(delimiter))
    ]
    is_header[:1] = [False] if named else is_header[:1]
    return delimiter, is_header.index(True) if True in is_header else 0


def decimal_marks(
    database: Any, table: str, delimiter: str, path: str
) -> dict[str, str]:
    """For each column of numbers that DuckDB would misread, its decimal mark."""
    columns = database.sql(f"FROM {table}").columns
    tests = [
        f"[bool_and(regexp_full_match({cell}, {literal(NUMBER[','])})), "
        f"bool_and(regexp_full_match({cell}, {literal(NUMBER['.'])})), "
        f"bool_or(regexp_matches({cell}, {literal(f'[,{SPACES}]')})), bool_or(contains({cell}, '.'))]"
        for cell in (f"nullif(trim({identifier(column)}), '')" for column in columns)
    ]
    found = dict(
        zip(
            columns,
            database.sql(f"SELECT {', '.join(tests)} FROM {table}").fetchall()[0],
        )
    )
    certain = {
        "," if comma else "." for comma, point, _, _ in found.values() if comma != point
    }
    usual = certain.pop() if len(certain) == 1 else None
    marks = {}
    for column, (comma, point, has_other, has_point) in found.items():
        if not (comma or point) or not (has_other or has_point):
            continue
        mark = "," if comma else "."
        if comma and point:
            mark = usual or ("," if delimiter == ";" else ".")
        if mark == "," or has_other:
            marks[column] = mark
        if comma and point and not usual and column in marks:
            print(
                f"Note: in {path}, the numbers in {column} could be read two ways, and `{mark}` was taken for the decimal "
                "mark. To choose, call read_csv with decimal_separator and thousands."
            )
    return marks


def last_line(path: str) -> str:
    with open(path, "rb") as file:
        file.seek(max(0, os.path.getsize(path) - 4096))
        return file.read().decode(errors="replace").strip().rpartition("\n")[2]


def view(database: Any, path: str, scratch: str) -> None:
    file = os.path.expanduser(path)
    encoding, is_plain = inspect(file)
    delimiter, skip = layout(file, encoding)
    if skip:
        print(f"Note: the table in {path} starts at row {skip + 1}.")
    if skip or not is_plain:
        file = clean_copy(file, encoding, delimiter, skip, scratch)
    if TOTAL.search(last_line(file)):
        print(
            f"Note: the last row of {path} looks like a total, and is read as any other."
        )
    source = f"read_csv({literal(file)}, delim = {literal(delimiter)}, skip = 0, sample_size = -1"
    marks = decimal_marks(database, f"{source}, all_varchar = true)", delimiter, path)
    query = f"FROM {source})"
    if marks:
        kinds = ", ".join(f"{literal(column)}: 'VARCHAR'" for column in marks)
        numbers = ", ".join(
            f"CAST(nullif(replace(regexp_replace({identifier(column)}, '[^-0-9eE{mark}]', '', 'g'), ',', '.'), '') "
            f"AS DOUBLE) AS {identifier(column)}"
            for column, mark in marks.items()
        )
        query = f"SELECT * REPLACE ({numbers}) FROM {source}, types = {{{kinds}}})"
    database.execute(
        f"CREATE TEMP VIEW {identifier(path)} AS FROM ({query}) WHERE concat(*COLUMNS(*)) != ''"
    )


def with_views(database: Any, statement: str, scratch: str) -> str:
    """Makes the views that a statement needs, and has `read_csv` with no options use them too."""
    # The tokenizer counts bytes.
    starts = {
        len(statement.encode()[:offset].decode())
        for offset, _ in duckdb.tokenize(statement)
    }
    made = set()

    def replace(match: re.Match[str]) -> str:
        quoted = match[1] or match[0]
        path = quoted[1:-1].replace(quoted[0] * 2, quoted[0])
        before = statement[: match.start()]
        is_table = match[1] or re.search(
            r"(\b(from|join|describe|summarize|pivot|table)|,)\s*$",
            before,
            re.IGNORECASE,
        )
        if (
            match.start() not in starts
            or not is_table
            or not os.path.isfile(os.path.expanduser(path))
        ):
            return match[0]
        if path not in made:
            made.add(path)
            database.execute(f"DROP VIEW IF EXISTS {identifier(path)}")
            view(database, path, scratch)
        return quoted

    return TABLE.sub(replace, statement)


def main(scratch: str) -> None:
    database = duckdb.connect(config={"temp_directory": scratch})
    database.execute("SET enable_progress_bar = false")
    sql, result = sys.stdin.read(), None
    ends = [
        offset
        for offset, _ in duckdb.tokenize(sql)
        if sql.encode()[offset : offset + 1] == b";"
    ]
    for start, end in zip([-1, *ends], [*ends, None]):
        statement = sql.encode()[start + 1 : end].decode()
        if any(
            kind != duckdb.token_type.comment for _, kind in duckdb.tokenize(statement)
        ):
            result = database.sql(with_views(database, statement, scratch))
    if result is None:
        print("Done. There is no result to show.")
        return
    # As DuckDB spells them: a time with a zone would need another package to become Python's.
    rows = result.project("CAST(COLUMNS(*) AS VARCHAR)").limit(MAX_ROWS + 1).fetchall()
    csv.writer(sys.stdout, lineterminator="\n").writerows(
        [result.columns, *rows[:MAX_ROWS]]
    )
    if len(rows) > MAX_ROWS:
        print(
            f"[Only the first {MAX_ROWS} rows. COPY (…) TO 'file.csv' saves them all]"
        )
    elif not rows:
        print("[no rows]")


csv.field_size_limit(1 << 30)
with tempfile.TemporaryDirectory() as folder:
    try:
        main(folder)
    except (duckdb.Error, csv.Error, OSError, UnicodeError) as error:
        sys.exit(str(error)[:1500])
