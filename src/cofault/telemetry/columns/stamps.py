"""Written dates and times to numbers.

Polars would guess a format, and take `03/04/2026` as day-first without a word. So the format is
worked out here from the shape of a cell, and Polars does the parsing.
"""

import re
from functools import lru_cache

import polars as pl

ORDERS = {"day-first": "%d{0}%m{0}{1}", "month-first": "%m{0}%d{0}{1}", "year-first": "%y-%m-%d"}

_IN_DOUBT = re.compile(r"\d\d?([-/.])\d\d?\1(\d{4}|\d\d)(?!\d)")
_DATES = {
    r"\d{4}([-/.:])\d{3}(?![\d.])": "%Y{0}%j",
    r"\d{4}([-/.])\d\d?\1\d\d?": "%Y{0}%m{0}%d",
    r"\d{8}(?=[T _]\d)": "%Y%m%d",
    r"\d\d?([-/ ]?)[A-Za-z]{3,9}\1\d{4}": "%d{0}%B{0}%Y",
    r"\d\d?([-/ ])[A-Za-z]{3}\1\d\d": "%d{0}%b{0}%y",
    r"[A-Za-z]{3,9} \d\d?(,?) \d{4}": "%B %d{0} %Y",
}
_TIME = re.compile(
    r"(?P<gap>[-T _:/,@]+)\d\d?(?P<mark>[:.]?)\d\d(?P<seconds>(?P=mark)\d\d(\.\d+)?)?"
    r"(?P<half> ?[AaPp][Mm])?(?P<zone> ?[A-Z]{1,5}| )?(?P<offset>[+-]\d\d(:?\d\d)?)?"
)
_CLOCK = r"^(?:(\d+)(?: days?,? |d |:))?(\d+)[:.](\d\d)[:.](\d\d(?:[.,]\d+)?)(?: ?([AaPp])[Mm])?$"


def sample(cells: pl.Series) -> list[str]:
    """Return a few cells from all over a column, as text."""
    present = cells.drop_nulls() if cells.has_nulls() else cells
    stride = max(len(present) // 8, 1)
    if present.dtype != pl.String:
        present, stride = present.gather_every(stride).cast(pl.String), 1
    few = map(present.item, range(0, len(present), stride))
    return [re.sub(r"(:\d\d:\d\d),(?=\d)", r"\1.", " ".join(cell[:99].split())) for cell in few]


def shape(cells: pl.Series) -> str | None:
    """Say whether a column mostly holds a `stamp`, a bare `date` or a `clock` reading."""
    if cells.dtype in (pl.Time, pl.Duration):
        return "clock"
    if cells.dtype not in (pl.String, pl.Date, pl.Datetime):
        return None
    few = sample(cells)
    shapes = [found for cell in few if (found := _shape(cell, "date" in cells.name.lower()))]
    if 2 * len(shapes) <= len(few):
        return None
    return "stamp" if "stamp" in shapes else max(shapes, key=shapes.count)


@lru_cache(maxsize=256)
def _shape(cell: str, named_date: bool) -> str | None:
    dotted = re.fullmatch(r"\d\d?\.\d\d\.\d\d", cell) and not named_date
    if dotted or re.fullmatch(r"(\d+ days?,? )?(\d+:){1,3}\d\d(\.\d+)?( ?[AaPp][Mm])?", cell):
        return "clock"
    if layout := stamp_format(cell):
        return "stamp" if "%M" in layout and not re.search(r"[ T]00:00:00[.0]*$", cell) else "date"
    return None


def possible_orders(cell: str) -> list[str]:
    """Return the orders in which the date of `cell` could be meant; none if its shape tells."""
    found = _IN_DOUBT.match(cell)
    if found is None:
        return []
    if found[1] == ".":
        return ["day-first"]
    return list(ORDERS)[: 3 if found[1] == "-" and len(found[2]) == 2 else 2]


def stamp_format(cell: str, order: str = "day-first") -> str | None:
    """Return the strftime format of a date with or without a time, or None if it is neither."""
    if found := _IN_DOUBT.match(cell):
        date = ORDERS[order].format(found[1], "%Y" if len(found[2]) == 4 else "%y")
    else:
        for shape, template in _DATES.items():
            if found := re.match(shape, cell):
                date = template.format(*found.groups())
                break
        else:
            return None
    if found.end() == len(cell):
        return None if date == "%Y.%j" else date
    time = _TIME.fullmatch(cell, found.end())
    if time is None:
        return None
    half = time["half"] and time["half"][:-2] + "%p"
    clock = time["mark"].join(["%I" if half else "%H", "%M", "%S%.f"][: 2 + bool(time["seconds"])])
    return (
        f"{date}{time['gap']}{clock}{half or ''}{time['zone'] or ''}{'%#z' * bool(time['offset'])}"
    )


def has_zone(layout: str) -> bool:
    return layout.endswith(("z", "Z", "UTC", "GMT"))


def parse_stamps(cells: pl.Series, layout: str, order: str | None) -> pl.Series:
    """Return Unix microseconds. Given an `order`, cells unlike `layout` are tried in their own."""
    ticks = _parse(cells, layout)
    odd = (ticks.is_null() & cells.is_not_null()).arg_true()
    if order is None or odd.is_empty():
        return ticks
    rest = _plain(cells.gather(odd))
    shapes = rest.filter(rest.str.replace_all(r"\d", "0").is_first_distinct()).drop_nulls()
    found = _parse(rest, layout)
    for other in dict.fromkeys(stamp_format(cell, order) for cell in shapes.head(50)):
        if other and has_zone(other) == has_zone(layout):
            found = found.fill_null(_parse(rest, other))
    return ticks.scatter(odd, found)


def _plain(cells: pl.Series) -> pl.Series:
    """Trim the cells, and give a fraction of a second its point."""
    text = cells.str.normalize("NFKC").str.strip_chars().str.replace_all(r"\s+", " ")
    return text.str.replace(r"(:\d\d:\d\d),(\d)", "${1}.${2}")


def parse_clock(cells: pl.Series) -> pl.Series:
    """Return the seconds in `13:05:00`, `1:05 PM` or `2 days 01:00:00`."""
    text = _plain(cells).str.replace(r"^(\d+:\d\d)( ?[AaPp][Mm])?$", "${1}:00${2}")
    text = text.str.replace(r"^(\d+:\d\d\.\d+)$", "0:${1}")
    *parts, half = text.str.extract_groups(_CLOCK).struct.unnest()
    days, hours, minutes, seconds = (
        p.str.replace(",", ".").cast(pl.Float64, strict=False) for p in parts
    )
    hours = hours.zip_with(half.is_null(), hours % 12 + 12 * half.is_in(["p", "P"]).cast(pl.Int8))
    return ((days.fill_null(0) * 24 + hours) * 60 + minutes) * 60 + seconds


def _parse(cells: pl.Series, layout: str) -> pl.Series:
    stamps = cells.str.to_datetime(layout, time_unit="us", strict=False, cache=False)
    return stamps.dt.epoch("us")
