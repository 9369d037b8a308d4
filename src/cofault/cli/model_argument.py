"""The argument MODEL, which is easily swapped with the telemetry."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cofault.errors import ModelFileError

if TYPE_CHECKING:
    from cofault.model import Model

ModelArgument = Annotated[Path, typer.Argument(metavar="MODEL", help="A file written by fit.")]


def load_model(path: Path, files: Sequence[str] | None = None) -> "Model":
    """Open the model. If it is none, say where it belongs on the command line."""
    from cofault.model import load
    from cofault.telemetry.forms.archives import is_model
    from cofault.telemetry.forms.paths import is_data
    from cofault.telemetry.options import Options

    try:
        return load(path)
    except ModelFileError:
        if is_model(path):
            raise
        if model := next((name for name in files or () if is_model(Path(name))), None):
            raise ModelFileError(
                f"{path} is not a cofault model, but {model} is; name the model first"
            ) from None
        if path.is_dir() or (path.is_file() and is_data(Path(path.name), Options())):
            raise ModelFileError(
                f"{path} is not a cofault model, and looks like telemetry;"
                " name the file that fit wrote first"
            ) from None
        raise
