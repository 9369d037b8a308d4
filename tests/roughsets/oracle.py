"""The rough-set formulas as they are written, on dense row-by-row matrices."""

import numpy as np

SLACK = 1e-9


def scaled(values, discrete=()):
    values = np.array(values, dtype=float)
    for a in set(range(values.shape[1])) - set(discrete):
        values[:, a] = (values[:, a] - values[:, a].min()) / (np.ptp(values[:, a]) or 1)
    return values


def relation(values, subset, discrete=(), method="fnzdtrs", delta=0.9):
    """r for each pair of rows, and 0 outside a neighbourhood."""
    squares = np.zeros((len(values), len(values)))
    for a in subset:
        gaps = values[:, a, None] - values[:, a]
        squares += np.where(gaps == 0, 0, np.inf) if a in discrete else gaps**2
    if method == "fdtrs":
        return np.exp(-squares / (2 * 0.2**2))
    if method == "ndtrs":
        return (np.sqrt(squares) <= 0.1 + SLACK) * 1.0
    if "dtrs-" in method:
        return (squares == 0) * 1.0
    r = 1 - np.sqrt(squares) / len(subset)
    return np.where(r >= delta - SLACK, r, 0)


def measures(r, classes, weights, crisp=False, balanced=False):
    """P, S and Sc of each row."""
    p, s, sc = np.empty((3, len(classes)))
    for k in np.unique(classes):
        inside = classes == k
        ours, others = weights * inside, weights * ~inside
        if balanced:
            others = others * ours.sum() / others.sum()
        share = r @ ours / (r @ (ours + others))
        if not crisp:
            ours, others = ours * share, others * (1 - share)
        near = r[inside] > 0
        p[inside], s[inside], sc[inside] = share[inside], near @ ours, near @ others
        s[inside] /= ours.sum()
        sc[inside] /= ours.sum()
    return p, s, sc


def costs(p, s, sc, method="fnzdtrs", zeta=0.4):
    """The expected loss of accepting, deferring and rejecting each row."""
    if method == "fnzdtrs":
        pn, np_, bp, bn = sc, s, s * p * zeta, sc * (1 - p) * zeta
    elif method.startswith(("spdtrs", "fn3wd")):
        pn, np_, bp, bn = sc, s, s * np.maximum(p - 0.2, 0), sc * np.maximum(1 - p - 0.2, 0)
    else:
        pn, np_, bp, bn = 1, 1, 0.25, 0.25
    return np.array([pn * (1 - p), bp * p + bn * (1 - p), np_ * p])


def risk(values, classes, subset, discrete=(), method="fnzdtrs", delta=0.9, zeta=0.4):
    weights = np.ones(len(classes))
    r = relation(values, subset, discrete, method, delta)
    p, s, sc = measures(r, classes, weights, crisp="dtrs-" in method)
    return weights @ costs(p, s, sc, method, zeta).min(axis=0)


def reduct(values, classes, discrete=()):
    """The published method: its attributes in the order chosen, and their risk."""
    values = scaled(values, discrete)
    chosen, current = [], np.inf
    while rest := [a for a in range(values.shape[1]) if a not in chosen]:
        risks = np.array([risk(values, classes, [*chosen, a], discrete) for a in rest])
        if risks.min() >= current - SLACK:
            break
        best = np.flatnonzero(risks <= risks.min() + SLACK)[0]
        chosen, current = [*chosen, rest[best]], risks[best]
    for attribute in list(chosen):
        others = [a for a in chosen if a != attribute]
        if others and (without := risk(values, classes, others, discrete)) <= current + SLACK:
            chosen, current = others, without
    return tuple(chosen), current


def merged_intervals(values, classes, discrete):
    """SMDNS, recounting the whole positive region for each cut."""

    def positive(table):
        same = (table[:, None] == table).all(axis=2)
        return (~(same & (classes[:, None] != classes)).any(axis=1)).sum()

    table = values.copy()
    for a in sorted(set(range(table.shape[1])) - set(discrete)):
        for value in np.unique(table[:, a])[1:]:
            merged = table.copy()
            merged[table[:, a] == value, a] = table[table[:, a] < value, a].max()
            if positive(merged) == positive(table):
                table = merged
    return table
