"""The loops over pairs of rows. Memory is linear in the rows: no pair is ever stored."""

import math

import numpy as np

from cofault.roughsets.compiling import inlined, kernel
from cofault.types import Floats, Ints

LANES = 32
"""How many labellings `line_impurities` takes at once: a whole number of vector registers."""

_VECTOR = 8  # Floats in the widest register.
_FLAT, _LINEAR, _GAUSSIAN = range(3)
_Four = tuple[float, float, float, float]


@kernel
def sorted_by(order: Ints, codes: Floats) -> Ints:
    """Sort the rows in `order` by their whole-number `codes`, keeping the order among equals."""
    places = np.zeros(int(codes.max()) + 2, np.int64)
    for code in codes:
        places[int(code) + 1] += 1
    for code in range(1, len(places)):
        places[code] += places[code - 1]
    result = np.empty_like(order)
    for row in order:
        code = int(codes[row])
        result[places[code]] = row
        places[code] += 1
    return result


@kernel
def neighbour_sums(
    points: Floats,
    cells: Ints,
    classes: Ints,
    offers: Floats,
    radius: float,
    slope: float,
    decay: float,
) -> Floats:
    """Sum what each row's neighbours offer it, class by class.

    Two rows are neighbours if they share a cell and lie at a distance d ≤ `radius`. A row is its
    own neighbour. Row j offers `offers[k, j]` to a row of class k, and that counts
    1 − `slope`·d times, or exp(−`decay`·d²) times.

    `points` is (coordinates, rows), and `offers` and the result are (classes, rows). Rows must be
    sorted by cell, then class, then first coordinate. A *run* of one cell and class then holds
    all candidate neighbours in one contiguous band, and each pair is visited once.
    """
    axes, rows = points.shape
    # Zeros fill the axes up to a multiple of four, and let any band end on a whole vector.
    padded = np.zeros(((axes + 3) // 4 * 4, rows + _VECTOR))
    offered = np.zeros((len(offers), rows + _VECTOR))
    sums = np.zeros(offered.shape)
    squares = np.zeros(rows + _VECTOR)
    ends = np.empty(rows, np.int64)
    for i in range(rows - 1, -1, -1):
        continues = i + 1 < rows and cells[i] == cells[i + 1] and classes[i] == classes[i + 1]
        ends[i] = ends[i + 1] if continues else i + 1
        for axis in range(axes):
            padded[axis, i] = points[axis, i]
        for k in range(len(offers)):
            offered[k, i] = offers[k, i]
        sums[classes[i], i] = offers[classes[i], i]

    run = 0
    while run < rows:
        other = run
        while other < rows and cells[other] == cells[run]:
            low = high = other
            for i in range(run, ends[run]):
                if other == run:
                    low = i + 1
                while low < ends[other] and points[0, low] < points[0, i] - radius:
                    low += 1
                while high < ends[other] and points[0, high] <= points[0, i] + radius:
                    high += 1
                if low == high:
                    continue
                band = (i, classes[run], classes[other], low, high - low)
                # A constant shape gives each kind of grade its own loop, without branches.
                if decay:
                    _exchange(padded, offered, sums, squares, band, radius, _GAUSSIAN, decay)
                elif slope:
                    _exchange(padded, offered, sums, squares, band, radius, _LINEAR, slope)
                else:
                    _exchange(padded, offered, sums, squares, band, radius, _FLAT, 0.0)
            other = ends[other]
        run = ends[run]
    return sums[:, :rows]


@inlined
def _exchange(
    points: Floats,
    offers: Floats,
    sums: Floats,
    squares: Floats,
    band: tuple[int, int, int, int, int],
    radius: float,
    shape: int,
    rate: float,
) -> None:
    """Trade offers between row i and its neighbours in one band."""
    i, ours, theirs, low, count = band
    # Unsigned indices spare a check for negatives, which would stop vectorisation.
    start, span = np.uint64(low), np.uint64((count + _VECTOR - 1) // _VECTOR * _VECTOR)
    for axis in range(4, len(points), 4):
        centre = _four(points, axis, i)
        for j in range(span):
            earlier = squares[j] if axis > 4 else 0.0
            squares[j] = earlier + _square(_four(points, axis, start + j), centre)

    centre, offer, received = _four(points, 0, i), offers[theirs, i], 0.0
    for j in range(span):
        square = squares[j] + _square(_four(points, 0, start + j), centre)
        if shape == _GAUSSIAN:
            grade = math.exp(-rate * square)
        elif shape == _LINEAR:
            grade = 1.0 - rate * math.sqrt(square)
        else:
            grade = 1.0
        grade = grade if (square <= radius * radius) & (j < np.uint64(count)) else 0.0
        received += grade * offers[ours, start + j]
        sums[ours, start + j] += grade * offer
    sums[theirs, i] += received


@inlined
def _four(points: Floats, axis: int, row: int | np.uint64) -> _Four:
    return points[axis, row], points[axis + 1, row], points[axis + 2, row], points[axis + 3, row]


@inlined
def _square(a: _Four, b: _Four) -> float:
    return (a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2 + (a[2] - b[2]) ** 2 + (a[3] - b[3]) ** 2


@kernel
def line_impurities(
    values: Floats, labellings: Ints, class_weights: Floats, radius: float
) -> Floats:
    """The weighted mean of 1 − P on one sorted column, under each of several labellings.

    `labellings` is (rows, labellings). On a line, a class's mass Σ(1 − |x − y|) around x is
    level + tilt·x, and both terms change only when a row enters the window, passes its centre or
    leaves. So one sweep does, whatever the size of the neighbourhoods.
    """
    rows, lanes = labellings.shape
    level = np.zeros((len(class_weights), lanes))
    tilt = np.zeros((len(class_weights), lanes))
    own, total, impurities = np.zeros(lanes), np.zeros(lanes), np.zeros(lanes)
    weight, weights = np.zeros(lanes), np.zeros(lanes)
    low = high = 0
    for i in range(rows):
        x = values[i]
        while high < rows and values[high] <= x + radius:
            _shift(level, tilt, labellings, high, 1.0 - values[high], 1.0)
            high += 1
        _shift(level, tilt, labellings, i, 2.0 * x, -2.0)
        while values[low] < x - radius:
            _shift(level, tilt, labellings, low, -1.0 - values[low], 1.0)
            low += 1
        for lane in range(lanes):
            total[lane] = 0.0
        for k in range(len(class_weights)):
            class_weight = class_weights[k]
            for lane in range(lanes):
                mass = class_weight * (level[k, lane] + tilt[k, lane] * x)
                total[lane] += mass
                own[lane] = mass if labellings[i, lane] == k else own[lane]
                weight[lane] = class_weight if labellings[i, lane] == k else weight[lane]
        for lane in range(lanes):
            impurities[lane] += weight[lane] * (1.0 - own[lane] / total[lane])
            weights[lane] += weight[lane]
    return impurities / weights


@inlined
def _shift(
    level: Floats, tilt: Floats, labellings: Ints, row: int, by_level: float, by_tilt: float
) -> None:
    for k in range(level.shape[0]):
        for lane in range(level.shape[1]):
            member = 1.0 if labellings[row, lane] == k else 0.0
            level[k, lane] += member * by_level
            tilt[k, lane] += member * by_tilt
