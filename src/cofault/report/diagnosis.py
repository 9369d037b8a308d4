"""The page of a diagnosis."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from cofault.errors import InputError
from cofault.findings import Diagnosis, Time
from cofault.model import Model
from cofault.report import figures, sentences
from cofault.report.figures import Figure
from cofault.report.page import Report, Unreadable, render
from cofault.report.rereading import reread
from cofault.report.selection import CHANNELS_OF_FINDING, Choice, choose
from cofault.report.tracing import Trace, trace
from cofault.telemetry import Telemetry, read
from cofault.types import Progress, no_progress
from cofault.wording import counted
from cofault.wording import diagnoses as words

_MOST_BYTES = 9_800_000
_SHRINKS = (1, 2, 4, 16, 64)
_MOST_TALLIED = 30


@dataclass
class _Section:
    """One run on the page. `figures` is by finding, and under None for a run without any."""

    title: str
    diagnosis: Diagnosis
    choice: Choice
    extent: str = ""
    begins: Time | None = None
    thinned: bool = False
    timeline: Figure | None = None
    figures: dict[int | None, Figure] = field(default_factory=dict)
    channels: sentences.ChannelTable | None = None

    @property
    def needs_rows(self) -> bool:
        return bool(self.choice.plotted) or self.choice.surveyed

    def draw(self, kept: Trace, model: Model) -> None:
        findings = self.diagnosis.findings
        self.begins = kept.clock.time(kept.survey.first)
        self.extent, self.thinned = sentences.extent(kept), kept.thinned
        for at in kept.plots:
            if figure := figures.plots(kept, at, findings):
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
    unreadable: Sequence[Unreadable] = (),
    progress: Progress = no_progress,
) -> Report:
    """Make the page of what `model` finds in `data`, which is anything that `cofault.read` takes.

    Parameters
    ----------
    diagnoses
        What `model.diagnose(data)` gave, to save doing that again.
    unreadable
        The files that could not be diagnosed, as `cofault.fleet` lists them.
    """
    telemetry = read(data).knowing(model.layout.channels)
    if diagnoses is None:
        diagnoses = model.diagnose(telemetry, progress=progress)
    # Only long names and notes, on a page that is full besides, need a second try.
    for shrink in _SHRINKS:
        sections = _sections(diagnoses, shrink)
        wanted = {section.choice.place: section for section in sections if section.needs_rows}
        runs = reread(telemetry, diagnoses, wanted, [file.source for file in unreadable])
        for done, (place, run, chunks) in enumerate(runs):
            progress("drawing the report", done / len(wanted))
            # A file that has since been spoilt costs its plots, and the page says so.
            with suppress(InputError):
                section = wanted[place]
                section.draw(trace(model, run, chunks, section.diagnosis, section.choice), model)
        title, html = _page(sections, model, diagnoses, unreadable)
        if len(html.encode()) <= _MOST_BYTES:
            break
    return Report(title, html, inputs_of(telemetry))


def inputs_of(telemetry: Telemetry) -> tuple[str, ...]:
    """Return the files that are read."""
    sources = (*telemetry.sources, telemetry.log)
    files = tuple(source.name for source in sources if source and source.frame is None)
    return (*files, str(telemetry.options.xtce)) if telemetry.options.xtce else files


def _sections(diagnoses: Sequence[Diagnosis], shrink: int) -> list[_Section]:
    titles = words.titles(diagnoses)
    if _one_source(diagnoses):
        titles = [f"run {diagnosis.run}" for diagnosis in diagnoses]
    return [_Section(titles[c.place], diagnoses[c.place], c) for c in choose(diagnoses, shrink)]


def _one_source(diagnoses: Sequence[Diagnosis]) -> str:
    """Return the file that holds all of several runs, if one does."""
    sources = {diagnosis.source for diagnosis in diagnoses}
    return sources.pop() if len(sources) == 1 < len(diagnoses) else ""


def _page(
    sections: list[_Section],
    model: Model,
    diagnoses: Sequence[Diagnosis],
    unreadable: Sequence[Unreadable],
) -> tuple[str, str]:
    drawn = [f for s in sections for f in (s.timeline, *s.figures.values()) if f]
    notes = Counter(note for diagnosis in diagnoses for note in diagnosis.notes)
    alone = len(diagnoses) == 1 and not unreadable
    title = words.tally(diagnoses)
    if alone:
        title = f"{sections[0].title}: {words.verdict(diagnoses[0])}"
    return title, render(
        "diagnosis.html",
        title,
        [figure.data for figure in drawn],
        number_of={figure: number for number, figure in enumerate(drawn)}.get,
        model=model,
        channels={channel.name: channel for channel in model.layout.channels},
        sections=sections,
        alone=alone,
        source=_one_source(diagnoses),
        verdicts=Counter(diagnosis.verdict for diagnosis in diagnoses),
        tally=_tally(diagnoses),
        shared_notes=[note for note, runs in notes.items() if runs == len(diagnoses) > 1],
        unreadable=unreadable,
        left_out=list(_left_out(sections, diagnoses)),
        say=sentences,
        words=words,
    )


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
        yield f"{listed:,} of the {findings:,} findings are listed, the strongest of each run."
    if plotted < findings:
        which = "the strongest" + " of the worst runs" * (len(sections) > 1)
        yield f"{plotted:,} of the {findings:,} findings have plots, {which}."
    if plotted and (channels := sections[0].choice.channels) < CHANNELS_OF_FINDING:
        yield f"A finding has plots of {counted(channels, 'channel')} at most."
    if surveyed < quiet:
        yield f"{surveyed} of the {quiet:,} runs without a finding have plots."
