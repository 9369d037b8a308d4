"""Divides a wide system into subsystems, so that no matrix has a row and a column per channel."""

import numpy as np

from cofault.healthy.columns import most_alike
from cofault.types import Floats, Ints

WIDEST = 96
_NEIGHBOURS = 4
_MOST_ROWS = 2048


def find_subsystems(residuals: Floats) -> list[Ints]:
    """Return sets of at most WIDEST channels, such that the closest relations lie within a set.

    Slow channels are often alike by chance, so likeness is judged on the changes too.
    """
    count = residuals.shape[1]
    if count <= WIDEST:
        return [np.arange(count)]
    rows = np.linspace(1, len(residuals) - 1, min(len(residuals) - 1, _MOST_ROWS)).astype(int)
    views = residuals[rows], residuals[rows] - residuals[rows - 1]
    levels, changes = (most_alike(view, np.arange(count), _NEIGHBOURS) for view in views)
    neighbours, shares = np.hstack([levels[0], changes[0]]), np.hstack([levels[1], 1 + changes[1]])
    # Likeness of changes ranks first, unless it is no more than chance gives among so many.
    shares[:, _NEIGHBOURS:] *= changes[1] > 4 * np.log(count) / len(rows)
    order, joints = _line_up(neighbours, shares)
    return [np.sort(part) for part in np.split(order, _cuts(joints))]


def _line_up(neighbours: Ints, shares: Floats) -> tuple[Ints, Floats]:
    """Order the channels as the leaves of their single-linkage tree.

    Also returns the likeness at which each channel and the next became one cluster.
    """
    count, width = neighbours.shape
    cluster, joints = list(range(count)), np.full(count, -1.0)
    members = {channel: [channel] for channel in cluster}
    for link in np.argsort(-shares, axis=None, kind="stable").tolist():
        one, other = cluster[link // width], cluster[neighbours.flat[link]]
        if one != other:
            larger, smaller = sorted((one, other), key=lambda at: -len(members[at]))
            joints[members[larger][-1]] = shares.flat[link]
            for channel in members[smaller]:
                cluster[channel] = larger
            members[larger] += members.pop(smaller)
    order = np.concatenate(list(members.values()))
    return order, joints[order[:-1]]


def _cuts(joints: Floats) -> Ints:
    """Close the joints of a line, the strongest first, unless that makes a piece too long."""
    closed = np.zeros(len(joints), bool)
    other_end = list(range(len(joints) + 1))
    for joint in np.argsort(-joints, kind="stable").tolist():
        first, last = other_end[joint], other_end[joint + 1]
        if last - first < WIDEST:
            closed[joint], other_end[first], other_end[last] = True, last, first
    return np.flatnonzero(~closed) + 1
