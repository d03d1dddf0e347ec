"""Numbers as spreadsheets show them: either decimal mark, grouped thousands, and several minus signs."""

from __future__ import annotations

import re
from collections.abc import Iterable

from chew_hub.readers import lazy_pandas as pd

_GROUPED = {",": r"[1-9]\d{0,2}(?:,\d{3})+", ".": r"[1-9]\d{0,2}(?:\.\d{3})+"}
_OTHER = {",": ".", ".": ","}
_ABSENT = ("", "nan", "na", "n/a", "#n/a", "null", "none")


def decimal_mark(cells: Iterable[str], separator: str) -> str:
    """The file's. 1,234 alone does not tell, and then a file that is not split by commas means a fraction."""
    bare = [cell.strip("+-\N{MINUS SIGN}()") for cell in cells if "," in cell or "." in cell]
    proven = {
        mark
        for mark, other in _OTHER.items()
        for cell in bare
        if re.fullmatch(rf"[\d\s{other}']*[{mark}]\d+([eE][-+]?\d+)?", cell)
        and not re.fullmatch(_GROUPED[mark], cell)
    }
    if len(proven) == 1:
        return proven.pop()
    return (
        ","
        if not proven and separator != "," and any(re.fullmatch(r"\d+,\d+", cell) for cell in bare)
        else "."
    )


def numbers(column: pd.Series) -> pd.Series:
    """A column as numbers, with NaN for empty cells. Other text is an error naming its line."""
    if pd.api.types.is_numeric_dtype(column):
        return column
    grouping = _OTHER[column.attrs.get("decimal", ".")]
    text = column.astype("string").str.normalize("NFKC").str.strip().str.replace("\N{MINUS SIGN}", "-")
    text = text.str.replace(r"^\((.*)\)$", r"-\1", regex=True).str.replace(r"^(.+)-$", r"-\1", regex=True)
    is_grouped = text.str.fullmatch(
        rf"[-+]?[1-9]\d{{0,2}}([ '{grouping}]\d{{3}})+([{_OTHER[grouping]}]\d*)?"
    ).fillna(False)
    text = text.mask(is_grouped, text.str.replace(f"[ '{grouping}]", "", regex=True)).str.replace(",", ".")
    text = text.mask(text.str.lower().isin(_ABSENT))
    converted = pd.to_numeric(text, errors="coerce").astype(float)
    if (unread := converted.isna() & text.notna()).any():
        line = unread.idxmax()
        raise ValueError(f"line {line}: {column[line]!r} in column {column.name!r} is not a number")
    return converted
