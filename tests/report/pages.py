"""A small plant to make pages of, and ways to read a page without a browser."""

import html
import json
import re
from base64 import b64decode

import numpy as np
import polars as pl

NAMES = ("flow [l/s]", "level [m]", "heat [W]", "speed")


def plant(rows=600, seed=0, names=NAMES, **offsets):
    """Three sensors follow one wide swing, and the last is apart: `c0=(start, stop, size)`."""
    rng = np.random.default_rng(seed)
    values = rng.uniform(-5, 5, (rows, 1)) * [1, 2, -1, 0] + rng.normal(0, 0.1, (rows, 4)) + 50
    for channel, (start, stop, size) in offsets.items():
        values[start:stop, int(channel[1])] += size
    return pl.DataFrame({"time": np.arange(rows), **dict(zip(names, values.T, strict=True))})


def text_of(page):
    bare = re.sub(r"<(script|style).*?</\1>", "", page, flags=re.S)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", bare)).split())


def figures_of(page):
    return json.loads(re.search(r'id="figures">(.*?)</script>', page)[1])


def plots_of(page):
    """Return the lines of every plot, in the user's units."""
    return [_lines(plot) for figure in figures_of(page) for plot in figure.get("plots", ())]


def _lines(plot):
    times = np.frombuffer(b64decode(plot["times"]), "<f8")
    lines = {
        name: np.frombuffer(b64decode(plot[name]), "<f4") + np.full(len(times), plot["origin"])
        for name in ("observed", "expected", "low", "high")
    }
    return plot | lines | {"times": times}
