"""Files and frames that are almost telemetry, each made from one source of randomness."""

import gzip
import io
import json
import zipfile
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import polars as pl

NAMES = [
    *("time", "Time (ms)", "timestamp", "date", "t", "clock", "run", "faults", "name", "value"),
    *("unit", "parameter", "target", "_field", "_value", "mode", "count", "id", "a", "a (raw)"),
    *("A", "b (V)", "b [mV]", "T (°C)", "", " ", "*", "^a$", "[", "0", "1", "#", "a\nb", "len"),
    *("column_1", "time_2", "literal", "fault", "start", "end", "x" * 300, "\x1b[31m", "{}", "%s"),
]
ODD = [
    *("", " ", "NaN", "inf", "-inf", "1e999", "1e308", "-1e308", "5e-324", "-9999", "0x1F", "-0"),
    *("1,5", "1.234,5", "1,234", "(3)", "3-", "1 V", "2 mV", "3 A", "4 %", "٣", "²", "true"),
    *("none", "n/a", "total", "a+b", "+", '"', '""', "'", "\0", "\r", "\n", "\t", ";", "é", "#"),
    *("0000-00-00", "9999-12-31 23:59:59.9999999", "0001-01-01T00:00:00+14:00", "2026-366"),
    *("25:61:61", "99999999999999999999:00:00", "1:2", "13:00 PM", "31/02/2026", "9" * 400),
    *("2026-03-14T12:00:60Z", "14 Foo 2026", "2026-03-14 12:00 CET", "1e18", "4e9", "-1"),
]
START = datetime(2026, 3, 14, 23, 59)
FORMATS = ["%Y-%m-%dT%H:%M:%SZ", "%d/%m/%Y %H:%M:%S", "%H:%M:%S", "%Y-%j", "%d.%m.%y", "%M:%S.0"]
PATTERNS = [
    lambda r, n: n,
    lambda r, n: n // 3,
    lambda r, n: n % 9,
    lambda r, n: -n,
    lambda r, n: 7,
    lambda r, n: None,
    lambda r, n: 1.7e9 + n,
    lambda r, n: 46_095 + n / 1440,
    lambda r, n: 20_260_314_120_000 + n,
    lambda r, n: n * 1e-300,
    lambda r, n: r.gauss(0, 1),
    lambda r, n: r.gauss(0, 1),
    lambda r, n: r.gauss(0, 1) if n % 4 == 0 else None,
    lambda r, n: r.choice([0.0, 1e308, -1e308, float("nan"), float("inf")]),
    lambda r, n: f"{r.random():.2f} V",
    lambda r, n: "abc"[n % 3],
    lambda r, n: "leak" if n > 10 else None,
    lambda r, n: n % 2 == 0,
    lambda r, n: START + timedelta(seconds=10 * n),
    lambda r, n: date(2026, 3, 1 + n % 28),
    lambda r, n: time(n % 24),
    lambda r, n: timedelta(seconds=n),
    lambda r, n: Decimal(n) / 4,
    lambda r, n: b"\xff",
    lambda r, n: ["a"] * (n % 3),
    lambda r, n: {"value": n, "unit": r.choice(["V", "mV"])},
    lambda r, n: {"a": {"b": n}},
    *(lambda r, n, f=f: (START + timedelta(seconds=10 * n)).strftime(f) for f in FORMATS),
]
LAYOUTS = [[], ["time"], ["time"], ["time", "run", "faults"], ["time", "name", "value", "unit"]]


def columns(random, names=None):
    """Return pairs of a name and its cells."""
    names = names or [*random.choice(LAYOUTS), *random.choices(NAMES, k=random.randint(1, 4))]
    rows = random.choice([0, 1, 2, 3, 9, 30, 30, 70])
    found = []
    for name in names:
        usual = {"time": PATTERNS[:4], "name": PATTERNS[15:16], "value": PATTERNS[10:15]}
        pattern = random.choice(usual.get(name, PATTERNS) if random.random() < 0.6 else PATTERNS)
        cells = [pattern(random, row) for row in range(rows)]
        for _ in range(random.choice([0, 0, 0, 1, 2, rows]) if rows else 0):
            cells[random.randrange(rows)] = random.choice([None, *ODD])
        found.append((name, cells))
    return found


def as_frame(table):
    series = {}
    for name, cells in table:
        mixed = len({type(cell) for cell in cells if cell is not None}) > 1
        series[name] = pl.Series([(c and str(c)) or None for c in cells] if mixed else cells)
    return pl.DataFrame(series)


def as_bytes(random, table):
    names, rows = [name for name, _ in table], [*zip(*(cells for _, cells in table), strict=True)]
    form = random.choice(["text"] * 4 + ["json", "lines", "parquet"])
    if form == "parquet":
        as_frame(table).write_parquet(data := io.BytesIO())
        return data.getvalue()
    records = [dict(zip(names, row, strict=True)) for row in rows]
    if form == "json":
        return json.dumps(random.choice([records, dict(table)]), default=str).encode()
    if form == "lines":
        return "\n".join(json.dumps(record, default=str) for record in records).encode()
    mark, end = random.choice(",,;\t |"), random.choice(["\n", "\n", "\r\n", "\r"])
    lines = (mark.join("" if c is None else str(c) for c in row) + end for row in [names, *rows])
    return "".join(lines).encode(random.choice(["utf-8"] * 4 + ["utf-16", "cp1252"]), "replace")


def damaged(random, data):
    data = bytearray(data)
    for _ in range(random.choice([0, 0, 0, 1, 4])):
        at, other = (random.randint(0, len(data)) for _ in range(2))
        patch = random.choice([random.randbytes(1), random.choice(ODD).encode(), data[other:][:40]])
        data[at : at + random.choice([0, len(patch), len(patch), len(data)])] = patch
    return bytes(data)


def source(random, path, names=None):
    """Return a frame, or a file that was written to `path`."""
    table = columns(random, names)
    kind = random.random()
    if kind < 0.1:
        return as_frame(table)
    if kind < 0.15:
        import pandas as pd

        return pd.DataFrame(dict(table))
    data = damaged(random, as_bytes(random, table))
    if kind < 0.18:
        data = damaged(random, gzip.compress(data, mtime=0))
    elif kind < 0.21:
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
            archive.writestr(zipfile.ZipInfo("a.csv"), data, random.choice([0, 8, 12, 14]))
        data = damaged(random, packed.getvalue())
    path.write_bytes(data)
    return path


def options(random, folder):
    choices = {
        "time": NAMES,
        "run": NAMES,
        "ignore": NAMES,
        "keep": NAMES,
        "missing": ODD,
        "time_format": ["day-first", "year-first", "%", "%s", "%Y%", "%Q", "%z", *FORMATS],
    }
    given = {name: random.choice(own) for name, own in choices.items() if random.random() < 0.06}
    if random.random() < 0.1:
        given["labels"] = source(random, folder / "events", ["fault", "start", "end"])
    return given
