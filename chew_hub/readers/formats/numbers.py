"""Numbers as spreadsheets show them: either decimal mark, grouped thousands, and several minus signs."""

from __future__ import annotations

import re
from collections.abc import Iterable

from chew_hub.readers import lazy_pandas as pd

_OTHER = {",": ".", ".": ","}
# A number in which the mark cannot be one that groups thousands.
_FRACTION = {
    mark: re.compile(rf"(?![1-9]\d{{0,2}}([{mark}]\d{{3}})+$)[\d\s{other}']*[{mark}]\d+([eE][-+]?\d+)?")
    for mark, other in _OTHER.items()
}
_ABSENT = ("", "nan", "na", "n/a", "#n/a", "null", "none")


def _proven_marks(cells: Iterable[str]) -> set[str]:
    return {
        mark
        for cell in {cell.strip("+-\N{MINUS SIGN}()") for cell in cells if "," in cell or "." in cell}
        for mark, pattern in _FRACTION.items()
        if pattern.fullmatch(cell)
    }


def decimal_mark(cells: Iterable[str], separator: str) -> str:
    """The file's. 1,234 alone does not tell, and then a file that is not split by commas means a fraction."""
    cells = list(cells)
    if not any("," in cell for cell in cells) and separator == ",":
        return "."
    if len(proven := _proven_marks(cells)) == 1:
        return proven.pop()
    is_comma = not proven and separator != "," and any(re.fullmatch(r"\W?\d+,\d+\)?", cell) for cell in cells)
    return "," if is_comma else "."


def _converted(column: pd.Series) -> tuple[pd.Series, pd.Series]:
    """The numbers, and where a cell is neither one nor empty."""
    grouping = _OTHER[column.attrs.get("decimal", ".")]
    text = column.astype("string").str.normalize("NFKC").str.strip().str.replace("\N{MINUS SIGN}", "-")
    text = text.str.replace(r"^\((.*)\)$", r"-\1", regex=True).str.replace(r"^(.+)-$", r"-\1", regex=True)
    is_grouped = text.str.fullmatch(
        rf"[-+]?[1-9]\d{{0,2}}([ '{grouping}]\d{{3}})+([{_OTHER[grouping]}]\d*)?"
    ).fillna(False)
    text = text.mask(is_grouped, text.str.replace(f"[ '{grouping}]", "", regex=True)).str.replace(",", ".")
    text = text.mask(text.str.lower().isin(_ABSENT))
    converted = pd.to_numeric(text, errors="coerce").astype(float)
    return converted, converted.isna() & text.notna()


def numbers(column: pd.Series) -> pd.Series:
    """A column as numbers, with NaN for empty cells. Other text is an error naming its line."""
    if pd.api.types.is_numeric_dtype(column):
        return column
    if column.dtype.kind == "m":
        return column.dt.total_seconds()
    converted, unread = _converted(column)
    if unread.any():
        line = unread.idxmax()
        name = repr(column.name) if isinstance(column.name, str) else column.name + 1
        raise ValueError(f"line {line}: {column[line]!r} in column {name} is not a number")
    return converted


def is_text(column: pd.Series) -> bool:
    """Whether most of a column's first cells are not numbers."""
    if pd.api.types.is_numeric_dtype(column):
        return pd.api.types.is_bool_dtype(column)
    return bool(_converted(column.dropna().head(100))[1].mean() > 0.5)


def refuse_unclear(column: pd.Series, others: Iterable[str]) -> None:
    """Refuses 8.000 or 8,000 where neither the separator nor the file's `others` cells say which it is."""
    if column.attrs["separator"] == "," or len(_proven_marks(others)) == 1:
        return
    if (is_unclear := column.str.fullmatch(r"[-+]?[1-9]\d{0,2}[.,]\d{3}").fillna(False)).any():
        line = is_unclear.idxmax()
        whole, fraction = re.split("[.,]", column[line])
        raise ValueError(
            f"line {line}: {column.name} {column[line]!r} is ambiguous; "
            f"write {whole}{fraction} or {f'{whole}.{fraction}0' if int(fraction) else whole}"
        )
