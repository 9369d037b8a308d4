"""The page of a diagnosis."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from cofault import wording
from cofault.errors import InputError
from cofault.findings import Diagnosis
from cofault.model import Model
from cofault.report import figures, sentences
from cofault.report.figures import Figure
from cofault.report.page import Report, render
from cofault.report.rereading import reread
from cofault.report.selection import Choice, choose, points_of_plot
from cofault.report.tracing import Trace, trace
from cofault.telemetry import Telemetry, read
from cofault.types import Progress, no_progress
from cofault.wording import diagnoses as words

_MOST_UNREAD = 200
_MOST_TALLIED = 30


@dataclass
class _Section:
    """One run on the page. `figures` is by finding, and under None for a run without any."""

    title: str
    diagnosis: Diagnosis
    choice: Choice
    extent: str = ""
    thinned: bool = False
    timeline: Figure | None = None
    figures: dict[int | None, Figure] = field(default_factory=dict)
    channels: sentences.ChannelTable | None = None

    @property
    def needs_rows(self) -> bool:
        return bool(self.choice.plotted) or self.choice.surveyed

    def draw(self, kept: Trace, model: Model) -> None:
        findings = self.diagnosis.findings
        self.extent, self.thinned = sentences.extent(kept), kept.thinned
        for at in kept.plots:
            if figure := figures.plots(kept, at, None if at is None else findings[at]):
                self.figures[at] = figure
        if findings:
            self.timeline = figures.timeline(kept, {at: findings[at] for at in self.choice.listed})
        else:
            self.channels = sentences.channel_table(kept.survey, model.layout.channels)


def of_diagnosis(
    model: Model,
    data: Any,
    diagnoses: Sequence[Diagnosis] | None = None,
    *,
    unread: Sequence[str] = (),
    progress: Progress = no_progress,
) -> Report:
    """Make the page of what `model` finds in `data`, which is anything that `cofault.read` takes.

    Parameters
    ----------
    diagnoses
        What `model.diagnose(data)` gave, to save doing that again.
    unread
        A message for each file that could not be diagnosed.
    """
    telemetry = read(data)
    if diagnoses is None:
        diagnoses = model.diagnose(telemetry, progress=progress)
    titles = words.titles(diagnoses)
    sections = [_Section(titles[c.place], diagnoses[c.place], c) for c in choose(diagnoses)]
    _draw(sections, model, telemetry, diagnoses, progress)

    drawn = [f for s in sections for f in (s.timeline, *s.figures.values()) if f]
    notes = Counter(note for diagnosis in diagnoses for note in diagnosis.notes)
    alone = len(diagnoses) == 1 and not unread
    title = f"{titles[0]}: {words.verdict(diagnoses[0])}" if alone else words.tally(diagnoses)
    html = render(
        "diagnosis.html",
        title,
        [figure.data for figure in drawn],
        number_of=drawn.index,
        model=model,
        channels={channel.name: channel for channel in model.layout.channels},
        sections=sections,
        alone=alone,
        verdicts=Counter(diagnosis.verdict for diagnosis in diagnoses),
        tally=_tally(diagnoses),
        shared_notes=[] if alone else [note for note, n in notes.items() if n == len(diagnoses)],
        unread=unread[:_MOST_UNREAD],
        unread_count=len(unread),
        left_out=list(_left_out(sections, diagnoses)),
        say=sentences,
        words=words,
        wording=wording,
    )
    return Report(title, html, inputs_of(telemetry))


def inputs_of(telemetry: Telemetry) -> tuple[str, ...]:
    """Return the files that are read."""
    sources = (*telemetry.sources, telemetry.log)
    files = tuple(source.name for source in sources if source and source.frame is None)
    return (*files, str(telemetry.options.xtce)) if telemetry.options.xtce else files


def _draw(
    sections: list[_Section],
    model: Model,
    telemetry: Telemetry,
    diagnoses: Sequence[Diagnosis],
    progress: Progress,
) -> None:
    wanted = {section.choice.place: section for section in sections if section.needs_rows}
    points = points_of_plot([section.choice for section in sections])
    for done, (place, run, chunks) in enumerate(reread(telemetry, diagnoses, wanted)):
        progress("drawing the report", done / len(wanted))
        section = wanted[place]
        findings = {at: section.diagnosis.findings[at] for at in section.choice.plotted}
        # A file that has since been spoilt costs its plots, and the page says so.
        with suppress(InputError):
            section.draw(trace(model, run, chunks, findings, points), model)


def _tally(diagnoses: Sequence[Diagnosis]) -> list[tuple[str, int]]:
    """Count the runs that have each fault."""
    runs = Counter(name for d in diagnoses for name in sorted(set(map(words.name, d.findings))))
    return runs.most_common(_MOST_TALLIED)


def _left_out(sections: list[_Section], diagnoses: Sequence[Diagnosis]) -> Iterable[str]:
    findings = sum(len(diagnosis.findings) for diagnosis in diagnoses)
    listed = sum(len(section.choice.listed) for section in sections)
    plotted = sum(len(section.choice.plotted) for section in sections)
    quiet = sum(not diagnosis.findings for diagnosis in diagnoses)
    surveyed = sum(section.choice.surveyed for section in sections)
    if len(sections) < len(diagnoses):
        yield f"The worst {len(sections):,} of the {len(diagnoses):,} runs are listed."
    if listed < findings:
        yield f"The strongest {listed:,} of the {findings:,} findings are listed."
    if plotted < findings:
        yield f"The strongest {plotted:,} of the {findings:,} findings have plots."
    if surveyed < quiet:
        yield f"{surveyed} of the {quiet:,} runs without a finding have plots."
