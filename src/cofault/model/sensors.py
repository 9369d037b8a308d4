"""What only a model of the sensor-pairs method can do: give belief intervals, and take a sensor."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np
import polars as pl

from cofault.errors import InputError
from cofault.methods.pace import Recent
from cofault.methods.sensor_pairs import SensorPairs
from cofault.methods.sensor_pairs.panel import Panel
from cofault.model.model import Model
from cofault.phrases import listing
from cofault.telemetry import read
from cofault.telemetry.chunks import Chunk, Rows, Run
from cofault.telemetry.intake import Intake
from cofault.telemetry.layout import Layout
from cofault.telemetry.training import stretches


def beliefs(model: Model, data: Any) -> pl.DataFrame:
    """Return the interval of support for "this sensor works", for each row and grouped sensor.

    The columns are `run`, `time`, `sensor`, `belief`, `plausibility` and `blamed`. The interval is
    null where a sensor is missing, has fewer than two others beside it, or its group is tied.
    """
    method, tables = _method_of(model), []
    telemetry = read(data).knowing(model.layout.channels)
    for run, chunks in groupby(telemetry.chunks(), key=lambda chunk: chunk.run):
        intake, recent = Intake(model.layout, run), Recent(method.pace)
        panels = [Panel(group, thorough=True) for group in method.groups]
        for rows in filter(len, map(intake.convert, chunks)):
            past, times = recent.feed(rows), pl.Series(map(run.clock.time, rows.times))
            for panel in panels:
                said = panel.feed(past)
                names = pl.Series(model.layout.channels[at].name for at in panel.group.channels)
                row, sensor = np.indices(said.blamed.shape).reshape(2, -1)
                table = {
                    "run": run.name,
                    "time": times.gather(row),
                    "sensor": names.gather(sensor),
                    "belief": said.belief.ravel(),
                    "plausibility": said.plausibility.ravel(),
                    "blamed": said.blamed.ravel(),
                }
                tables.append(pl.DataFrame(table, nan_to_null=True))
    return pl.concat(tables)


def add_sensor(model: Model, data: Any, sensor: str, *, group: str | None = None) -> Model:
    """Return a model that also checks `sensor`. What it knows of the others does not change.

    Parameters
    ----------
    data
        Healthy rows in which the sensor ran beside its group; rows labelled faulty are left out.
    group
        The group's name, if the model has several.
    """
    method, layout = _method_of(model), model.layout
    groups = {own.name: own for own in method.groups}
    group = method.groups[0].name if group is None and len(groups) == 1 else group
    if group not in groups:
        raise InputError(f"name the group that {sensor} joins, one of {listing(list(groups))}")
    telemetry = read(data).knowing(layout.channels)
    runs = [(run, list(own)) for run, own in groupby(telemetry.chunks(), lambda c: c.run)]
    new = next((c for run, _ in runs for c in run.channels if c.name == sensor), None)
    if new is None or new.states:
        raise InputError(f"the data has no numeric channel named {sensor!r}")
    names = [channel.name for channel in layout.channels]
    if sensor not in names:
        names.append(sensor)
        layout = replace(
            layout,
            channels=(*layout.channels, new),
            holds=(*layout.holds, min(layout.holds)),
            periods=layout.periods and (*layout.periods, 1),
        )
    elif names.index(sensor) not in method.alone:
        raise InputError(f"{sensor} is already in a group of the model, or is one of its inputs")

    healthy = [rows for run, chunks in runs for rows in _healthy(layout, run, chunks)]
    if not healthy:
        raise InputError(f"{sensor} can join only on healthy rows, and the data has none")
    method = method.joined_by(names.index(sensor), groups[group], healthy)
    return replace(model, layout=layout, method=method, lessons=method.lessons(layout.channels))


def _healthy(layout: Layout, run: Run, chunks: list[Chunk]) -> Iterator[Rows]:
    intake = Intake(layout, run)
    for chunk in chunks:
        rows = intake.convert(chunk)
        healthy = np.ones(len(chunk.times), bool)
        if chunk.labels:
            healthy = np.array([not faults for faults in chunk.labels.sets])[chunk.labels.codes]
        yield from (rows[at] for at in stretches(healthy[chunk.times.searchsorted(rows.times)]))


def _method_of(model: Model) -> SensorPairs:
    if not isinstance(model.method, SensorPairs):
        raise InputError(f"this needs a model of the sensor-pairs method, not {model.method_name}")
    return model.method
