"""Weka's file format, for `cofault reduce`."""

import io
import re
from pathlib import Path
from urllib.parse import quote

import polars as pl

from cofault.errors import InputError

_VALUE_LISTS = re.compile(r"\{.*\}|^[ \t]*@data(?s:.*)", re.IGNORECASE | re.MULTILINE)
_AWKWARD = re.compile(r"""'((?:\\.|[^'\\\n])*)'|"((?:\\.|[^"\\\n])*)"|([^\x00-\x7f])""")


def read_arff(path: Path) -> pl.DataFrame:
    """The table in an ARFF file. Nominal columns are categorical, with their names escaped."""
    from scipy.io import arff

    try:
        records, _ = arff.loadarff(io.StringIO(_plain(path.read_text("utf-8-sig", "replace"))))
    except Exception as error:  # SciPy's parser raises errors of many kinds, OSError among them.
        cause = getattr(error, "strerror", None) or str(error).partition("\n")[0]
        raise InputError(
            f"cannot read {path} as ARFF: {cause or 'it has no @data line'}"
        ) from error
    return pl.DataFrame(
        [
            pl.Series(name, cells.astype(str), pl.Categorical)
            if (cells := records[name]).dtype.kind == "S"
            else pl.Series(name, cells.astype(float))
            for name in records.dtype.names
        ]
    )


def _plain(text: str) -> str:
    """Rewrite all values in bare ASCII, without spaces around them.

    SciPy takes no other letters, and expects every value to be quoted and spaced like the first.
    Weka quotes only where it must.
    """

    def escaped(value: re.Match[str]) -> str:
        return quote("".join(value.groups("")), safe="?+ :/").replace("%", "=")

    def rewritten(values: re.Match[str]) -> str:
        return ",".join(cell.strip(" \t") for cell in _AWKWARD.sub(escaped, values[0]).split(","))

    return _VALUE_LISTS.sub(rewritten, text)
