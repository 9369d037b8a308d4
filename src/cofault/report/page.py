"""A page that needs nothing but itself: how it is put together, saved and shown."""

import html
import json
import os
import pkgutil
from base64 import b64encode
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from typing import Any, Protocol
from zipfile import is_zipfile

import jinja2
from markupsafe import Markup

from cofault import wording
from cofault.errors import InputError
from cofault.storage import replacing


class Unreadable(Protocol):
    """A file that gave no result, or only part of one. `error` names it, and the cause."""

    @property
    def source(self) -> str: ...

    @property
    def error(self) -> str: ...


@dataclass(frozen=True, repr=False)
class Report:
    """One HTML page that opens offline. A notebook shows it as the value of a cell.

    Attributes
    ----------
    inputs
        The files that it was made from, which `save` will not replace.
    """

    title: str
    html: str
    inputs: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return f"<cofault report: {wording.printable(self.title)}>"

    def _repr_html_(self) -> str:
        """A sandboxed frame keeps the page's styles and scripts apart from the notebook's."""
        # Scripts are allowed by their hashes, so no host's choice of encoding may change them.
        quoted = self.html.replace("&", "&amp;").replace('"', "&quot;")
        return (
            f'<iframe title="{html.escape(wording.printable(self.title))}" sandbox="allow-scripts"'
            ' style="width: 100%; height: 720px; border: 1px solid #ccc; resize: vertical"'
            f' srcdoc="{quoted.encode("ascii", "xmlcharrefreplace").decode()}"></iframe>'
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the page to `path`, replacing a file there only once the new one is whole."""
        check_target(Path(path), self.inputs)
        with replacing(Path(path), InputError) as file:
            file.write(self.html.encode())


def check_target(path: Path, inputs: Iterable[str | Path] = ()) -> None:
    """Refuse a path that a page cannot be written to, or must not be."""
    try:
        cause = _objection(path, inputs)
    except OSError as error:
        cause = error.strerror
    if cause:
        raise InputError(f"cannot write the report to {path}: {cause}")


def _objection(path: Path, inputs: Iterable[str | Path]) -> str | None:
    target = Path(os.path.realpath(path))
    if target.is_dir():
        return "it is a folder"
    if target.is_file():
        if any(Path(given).exists() and target.samefile(given) for given in inputs):
            return "it is one of the inputs"
        if is_zipfile(target):
            return "it holds a model or other data"
    # This also saves the first file of `--report *.csv`.
    if path.suffix.lower() not in (".html", ".htm"):
        return "its name must end in .html"
    if not target.parent.is_dir():
        return "its folder does not exist"
    return None if os.access(target.parent, os.W_OK | os.X_OK) else "its folder is not writable"


def render(template: str, title: str, figures: Sequence[Any] = (), **context: Any) -> str:
    """Fill a template. Plotly comes along only if there are `figures` for it to draw."""
    scripts = [_plotly(), _asset("plots.js")] if figures else []
    scripts.append(_asset("links.js"))
    hashes = (b64encode(sha256(script.encode()).digest()).decode() for script in scripts)
    data = json.dumps(figures, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")
    return (
        _templates()
        .get_template(template)
        .render(
            title=title,
            style=Markup(_asset("page.css")),
            scripts=map(Markup, scripts),
            allowed_scripts=" ".join(f"'sha256-{digest}'" for digest in hashes),
            figure_data=Markup(data),
            version=version("cofault"),
            wording=wording,
            **context,
        )
    )


@cache
def _templates() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.PackageLoader("cofault.report"),
        autoescape=True,
        # Control characters in a name could hide or reorder the text about it.
        finalize=lambda value: wording.printable(value) if type(value) is str else value,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def _asset(name: str) -> str:
    return _text_of("cofault.report", f"templates/{name}")


def _plotly() -> str:
    """Read the script where `plotly.offline.get_plotlyjs` does, which is slow to import."""
    return _text_of("plotly", "package_data/plotly.min.js")


def _text_of(package: str, name: str) -> str:
    """A browser evens out line ends before it checks a script's hash."""
    return (pkgutil.get_data(package, name) or b"").decode().replace("\r\n", "\n")
