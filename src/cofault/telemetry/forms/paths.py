"""From what the user names to files."""

import glob
import os
import re
from pathlib import Path, PurePath

from cofault.errors import InputError
from cofault.telemetry.forms.table import blaming
from cofault.telemetry.options import Options

_SUFFIXES = r"csv|tsv|tab|txt|dat|lvm|xls[xmb]?|ods|parquet|pq|json|jsonl|ndjson|gz|zip"
_PACKET_SUFFIXES = r"bin|dat\d*|pkts?|pds|tlm|raw|ccsds|gz|zip"


def find_files(given: str | os.PathLike[str], options: Options) -> list[tuple[str, bool]]:
    """Return each file that a path, folder or glob stands for, and whether it was in a folder."""
    name = os.path.expanduser(given)  # noqa: PTH111 (a Path would respell the name)
    with blaming(name):
        found = [name] if Path(name).exists() else glob.glob(name, recursive=True)  # noqa: PTH207
        files = []
        for path in sorted(found, key=naturally):
            if Path(path).is_dir():
                inside = (p for p in Path(path).rglob("*") if p.is_file())
                wanted = [str(p) for p in inside if is_data(p.relative_to(path), options)]
                files += [(file, True) for file in sorted(wanted, key=naturally)]
            else:
                files.append((path, False))
        if not name or not files:
            raise InputError("it holds no telemetry files" if found else "no such file")
    return files


def run_name(source: str) -> str:
    return Path(re.sub(r"(?i)\.gz$", "", source)).stem


def first_bytes(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(512)


def is_data(path: PurePath, options: Options) -> bool:
    """Whether a file within a folder or an archive is worth opening."""
    hidden = any(part.startswith((".", "~$", "__MACOSX")) for part in path.parts)
    suffixes = _PACKET_SUFFIXES if options.xtce else _SUFFIXES
    return not hidden and bool(re.search(rf"(?i)\.({suffixes})$", path.name))


def naturally(name: str) -> list[str]:
    """Sort `pass2` before `pass10`."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name)]
