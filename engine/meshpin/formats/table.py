"""Tables of text and numbers, as spreadsheets save and open them."""

import csv
import io
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from meshpin.errors import MeshpinError, naming
from meshpin.formats.text_file import read_text

SEPARATORS = ",;\t|"
HEADER_WITHIN = 50  # lines
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")

_EITHER_WAY = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")  # the mark could part decimals or thousands


@dataclass(frozen=True)
class Row:
    line: int
    cells: dict[str, str]  # by column, stripped; empty where the file has none
    decimal: str  # the file's decimal mark; empty where it does not show

    def text(self, column: str) -> str:
        if not self.cells[column]:
            raise ValueError(f"{column} is empty")
        return self.cells[column]

    def number(self, column: str) -> float:
        return self._parsed(column, self.text(column))

    def whole(self, column: str) -> int:
        if not (value := self.number(column)).is_integer():
            raise ValueError(f"{column} should be a whole number")
        return int(value)

    def numbers(self, column: str, count: int) -> list[float]:
        """Several in one cell, with spaces between."""
        words = self.cells[column].split()
        if len(words) != count:
            raise ValueError(f"{column} should hold {count} numbers")
        return [self._parsed(column, word) for word in words]

    def _parsed(self, column: str, word: str) -> float:
        plain = word.removeprefix("'").replace("\N{MINUS SIGN}", "-")
        if not self.decimal and "," in plain:
            raise ValueError(f"{column} is {word}, whose comma could mark decimals or thousands; write it without")
        decimal = self.decimal or "."
        group = r"[,'\s]" if decimal == "." else r"[.'\s]"
        if re.fullmatch(rf"[-+]?[1-9]\d{{0,2}}({group}\d{{3}})+([{decimal}]\d*)?", plain):
            plain = re.sub(group, "", plain)
        try:
            value = float(plain.replace(decimal, "."))
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise ValueError(f"{column} is {word[:40]!r}, which is not a number")
        return value


def read_table(
    path: Path, texts: Sequence[str], numbers: Sequence[str], optional: Sequence[str] = (), *, headless: bool = False
) -> list[Row]:
    """The rows under the header that names these columns, in any order and case, and among any others.

    Columns are required unless `optional`. A `headless` file may have no header, and its columns in this order.
    """
    columns = [*texts, *numbers]
    needed = [column for column in columns if column not in optional]
    with naming(path, "cannot be read as a table"):
        text = read_text(path)
        separator, start, names = _header(text, needed)
        if headless and not set(needed) & set(names):
            separator, start, names = max(SEPARATORS, key=text.count), 0, columns
        if missing := [column for column in needed if column not in names]:
            raise MeshpinError(f"{path}: has no column {', '.join(missing)}; its header needs {', '.join(needed)}")
        if twice := [column for column in columns if names.count(column) > 1]:
            raise MeshpinError(f"{path}: has two columns named {twice[0]}")
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        lines = {}
        for cells in reader:
            filled = [cell for cell in cells if cell.strip()]
            comment = bool(filled) and filled[0].startswith("#") and len(filled) < len(needed)
            if reader.line_num > start and filled and not comment and list(map(_column, cells)) != names:
                if any(cell.strip() for cell in cells[len(names) :]):
                    raise ValueError(f"line {reader.line_num} has more cells than the header")
                found = dict(zip(names, cells, strict=False))
                lines[reader.line_num] = {column: found.get(column, "").strip() for column in columns}
    decimal = _decimal_mark([cells[column] for cells in lines.values() for column in numbers], separator)
    return [Row(line, cells, decimal) for line, cells in lines.items()]


def table_bytes(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    """A CSV that spreadsheets open as UTF-8, and in which they take no text for a formula."""
    buffer = io.StringIO()
    writer = csv.writer(buffer)
    for row in (header, *rows):
        writer.writerow(f"'{c}" if isinstance(c, str) and c.lstrip(" ").startswith(FORMULA_STARTS) else c for c in row)
    return buffer.getvalue().encode("utf-8-sig", "backslashreplace")


def _column(cell: str) -> str:
    """`U (px)` is the column `u`."""
    return re.sub(r"[ -]", "_", re.split(r"[(\[]", cell)[0].strip().lstrip("# ").lower())


def _header(text: str, needed: Sequence[str]) -> tuple[str, int, list[str]]:
    """The separator, the line and the names of the row that names most of the columns."""
    lines = [line[:10_000] for line in text.split("\n", HEADER_WITHIN)[:HEADER_WITHIN]]
    headers = [
        (separator, number, list(map(_column, next(csv.reader([line], delimiter=separator, skipinitialspace=True)))))
        for number, line in enumerate(lines, 1)
        for separator in SEPARATORS
    ]
    return max(headers, key=lambda header: len(set(needed) & set(header[2])))


def _decimal_mark(cells: Sequence[str], separator: str) -> str:
    """The first number that can be read only one way settles it for all."""
    words = [word for cell in cells for word in cell.split()]
    for word in words:
        marks = re.findall(r"[.,]", word)
        if marks and marks.count(marks[-1]) == 1 and not _EITHER_WAY.fullmatch(word):
            return marks[-1]
    return "," if separator == ";" and not any("." in word for word in words) else ""
