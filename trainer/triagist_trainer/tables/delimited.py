"""CSV and TSV, with any usual separator."""

import csv
import io
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice

from triagist_trainer.tables.grid import HEADER_ROWS, Row, find_header, grid_table
from triagist_trainer.tables.table import MAX_CELL_CHARS, Reading, Table, Unreadable

SEPARATORS = ",;\t|"


def read_delimited(stream: io.BufferedReader, reading: Reading) -> Table:
    csv.field_size_limit(MAX_CELL_CHARS)
    lines = reading.decode(stream)
    first = list(islice(lines, HEADER_ROWS))
    if first and "\0" in first[0]:
        raise Unreadable(
            "it is not a text file, or it is UTF-16 with no byte-order mark. "
            "For the latter, pass --encoding utf-16-le"
        )
    separator = max(SEPARATORS, key=lambda separator: _fit(first, separator, reading))
    return grid_table(_rows(chain(first, lines), separator, reading), reading)


def _fit(lines: list[str], separator: str, reading: Reading) -> tuple[int, bool, int]:
    """How well a separator explains the first lines: by the header it gives, then by the rows."""
    rows: list[list[str]] = []
    with suppress(csv.Error):
        rows.extend(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    if not any(cell.strip() for cells in rows for cell in cells):
        return -1, False, 0
    header = find_header(rows, reading)
    width = len(rows[header.row])
    even = sum(len(cells) == width for cells in rows[header.row :])
    return header.wanted_names, width > 1, even


def _rows(lines: Iterable[str], separator: str, reading: Reading) -> Iterator[Row]:
    # A lenient reader would let one stray quote swallow the rows after it.
    reader = csv.reader(
        lines,
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if reading.settings.quotes else csv.QUOTE_NONE,
        strict=True,
    )
    number = 1
    try:
        for cells in reader:
            yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error):
            problem = f"a cell of over {MAX_CELL_CHARS:,} characters, or a quote that never closes"
        else:
            problem = "a cell that opens with a double quote and does not end with one"
        raise Unreadable(
            f"the row on line {number} has {problem}. "
            'Write a quote inside a cell as "", or pass --no-quotes if this file never quotes cells'
        ) from None
