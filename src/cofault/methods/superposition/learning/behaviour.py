"""Learns the library of behaviours."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cofault.methods.superposition.learning.examples import Examples
from cofault.methods.superposition.learning.statistics import healthy_covariance
from cofault.methods.superposition.libraries.algebra import (
    fill_gaps,
    noise_edge,
    relative_axes,
    second_moment,
)
from cofault.methods.superposition.libraries.behaviour import BehaviourLibrary
from cofault.methods.superposition.libraries.features import VIEWS, FeatureSpace, with_memory
from cofault.methods.superposition.libraries.signature import BATCH_ROWS, SPAN_STARTS, Signature
from cofault.types import Floats

MOST_AXES = 48
LEAST_VARIANCE = 0.1
"""A row is never trusted to follow from its past more closely than this share of its variance."""
_EXAMPLES_COMPARED = 12


def learn_behaviour(examples: Examples) -> BehaviourLibrary:
    noise = healthy_covariance(np.vstack([fill_gaps(one.rows) for one in examples.healthy]))
    variances, axes = np.linalg.eigh(noise)
    across_channels = np.kron(np.eye(VIEWS), axes / np.sqrt(variances))
    healthy = [with_memory(example) @ across_channels for example in examples.healthy]
    variances, axes = np.linalg.eigh(second_moment(np.vstack(healthy)))
    over_time = axes / np.sqrt(np.maximum(variances, LEAST_VARIANCE))
    projection = across_channels @ over_time

    signatures = [_signature([with_memory(e) @ projection for e in own]) for own in examples.faulty]
    turn = _most_telling_first(signatures)
    batches = np.vstack([_batch_means(rows, BATCH_ROWS[-1]) for rows in healthy]) @ over_time @ turn
    return BehaviourLibrary(
        FeatureSpace(projection @ turn, second_moment(batches)),
        tuple(replace(one, axes=one.axes @ turn) for one in signatures),
    )


def _signature(features: Sequence[Floats]) -> Signature:
    pooled = np.vstack(features)
    variances, axes = np.linalg.eigh(second_moment(pooled))
    rank = min(int((variances > noise_edge(len(axes), len(pooled))).sum()), MOST_AXES)
    # A shift too small to pass the noise in single rows still shows in their mean.
    axes = np.linalg.qr(np.column_stack([axes[:, ::-1][:, :rank], pooled.mean(axis=0)]))[0]
    examples = [one @ axes for one in features]

    longest, lasting = max(map(len, examples)), _lasting_mean(examples)
    starts = [start for start in SPAN_STARTS if 1.5 * start <= longest]
    spans = []
    for start, stop, batch in zip(starts, [*starts[1:], longest], BATCH_ROWS, strict=False):
        parts = [one[start:stop] for one in examples if len(one) > start]
        mean = lasting + _agreed_mean([part - lasting for part in parts])
        rows, batches = np.vstack(parts), np.vstack([_batch_means(part, batch) for part in parts])
        spans.append((mean, second_moment(rows - mean), second_moment(batches - mean), len(rows)))
    means, spreads, wanders, counts = map(np.array, zip(*spans, strict=True))
    return Signature(axes.T, means, spreads, wanders, counts, len(examples), _unevenness(examples))


def _lasting_mean(examples: Sequence[Floats]) -> Floats:
    """Return the mean, drawn to zero along each axis as far as slow wander could have made it."""
    lengths = [min(BATCH_ROWS[-1], len(one) // 4 + 1) for one in examples]
    batches = np.vstack(list(map(_batch_means, examples, lengths)))
    mean = batches.mean(axis=0)
    # Neighbouring batches are alike, so two count as one.
    chances, axes = np.linalg.eigh(2 * second_moment(batches - mean) / len(batches))
    along = mean @ axes
    return np.asarray(axes @ (along * np.maximum(1 - (chances + 1e-3) / (along**2 + 1e-12), 0)))


def _agreed_mean(parts: Sequence[Floats]) -> Floats:
    """Return the mean, drawn to zero as far as the examples disagree (James and Stein)."""
    means = np.array([part.mean(axis=0) for part in parts])
    if len(parts) == 1:
        return np.zeros(means.shape[1])
    mean = np.average(means, axis=0, weights=[len(part) for part in parts])
    chance = means.var(axis=0, ddof=1).sum() / len(parts)
    return np.asarray(mean * max(0.0, 1 - chance / (mean @ mean + 1e-12)))


def _unevenness(examples: Sequence[Floats]) -> float:
    if len(examples) == 1:
        return 0.0
    moments = np.array([second_moment(one) for one in examples])
    spreads = []
    for moment in moments[:_EXAMPLES_COMPARED]:
        others = (moments.sum(axis=0) - moment) / (len(moments) - 1)
        variances, axes = np.linalg.eigh(others)
        axes = axes[:, variances >= min(4, variances[-1])]
        floor = LEAST_VARIANCE * np.eye(axes.shape[1])
        ratios = relative_axes(axes.T @ moment @ axes + floor, axes.T @ others @ axes + floor)[0]
        spreads.append(np.log(ratios).var())
    return float(np.mean(spreads))


def _batch_means(rows: Floats, length: int) -> Floats:
    batches = np.array_split(rows, max(round(len(rows) / length), 1))
    return np.array([batch.mean(axis=0) for batch in batches])


def _most_telling_first(signatures: Sequence[Signature]) -> Floats:
    """Return a rotation that puts first the axes on which faults show, weak and strong alike."""
    size = signatures[0].axes.shape[1]
    interest = np.zeros((size, size))
    for signature in signatures:
        mean, spread, _ = signature.lifelong
        variances, axes = np.linalg.eigh(spread + np.outer(mean, mean))
        weights, axes = np.log1p(np.maximum(variances, 1e-9)), signature.axes.T @ axes
        interest += axes * (weights / weights.max()) ** 2 @ axes.T
    return np.linalg.eigh(interest)[1][:, ::-1]
