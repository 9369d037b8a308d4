"""Time and memory of whole commands on long, wide, many and small recordings.

    python benchmarks/streaming.py [long] [growth] [command] [--gigabytes 5] [--folder DIR]

The data is synthetic and healthy: channels driven by a few slow causes, plus noise. Each figure
comes from fresh processes, start-up included. `long` needs the gigabytes free in the folder.
"""

import argparse
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from timing import COFAULT, POLARS, apart, best, heading, measure, row

BYTES_A_VALUE = 8.4


def frames(rows: int, channels: int, seed: int = 0) -> Iterator[Any]:
    """Yield one recording in parts."""
    import numpy as np
    import polars as pl
    from scipy.signal import lfilter

    mixing = np.random.default_rng(0).normal(size=(5, channels))
    random, state = np.random.default_rng(seed + 1), np.zeros((1, 5))
    part = 5_000_000 // channels
    for start in range(0, rows, part):
        count = min(part, rows - start)
        causes, state = lfilter([1], [1, -0.8], random.normal(size=(count, 5)), axis=0, zi=state)
        values = (100 + causes @ mixing + random.normal(size=(count, channels))).round(4)
        frame = pl.DataFrame(values, [f"c{n}" for n in range(channels)])
        yield frame.insert_column(0, pl.Series("time", np.arange(start, start + count) * 0.5))


def write(path: Path, rows: int, channels: int, run_rows: int = 0, seed: int = 0) -> None:
    """Write a CSV file, a Parquet file of one row group, or a folder with a file for each run."""
    import polars as pl

    parts = frames(rows, channels, seed)
    if run_rows:
        parts = (
            part.with_columns(run=(pl.col("time") * 2 // run_rows).cast(int)) for part in parts
        )
    if path.suffix == ".parquet":
        pl.concat(parts).write_parquet(path, row_group_size=rows, compression="snappy")
    elif path.suffix == ".csv":
        with path.open("wb") as file:
            for number, part in enumerate(parts):
                part.write_csv(file, include_header=number == 0)
    else:
        path.mkdir()
        for (run,), own in pl.concat(parts).group_by("run"):
            own.drop("run").write_csv(path / f"{run}.csv")


def made(path: Path, *shape: int) -> Path:
    apart(write, path, *shape)
    return path


def fitted(folder: Path, rows: int, channels: int, run_rows: int = 0) -> Path:
    model = folder / f"{channels}.cofault"
    history = made(folder / "history.csv", rows, channels, run_rows, 1)
    measure("-m", "cofault", "fit", history, "-o", model)
    return model


def long(folder: Path, gigabytes: float) -> None:
    """Peak memory on files larger than it may be."""
    heading("file", "GB", "rows", "command", "s", "CPU s", "peak, MB")
    cases = [("long.csv", 52, 1.0), ("long.parquet", 52, 0.4), ("wide.parquet", 2000, 0.4)]
    for name, channels, share in cases:
        rows = int(share * gigabytes * 1e9 / (BYTES_A_VALUE * channels + 10))
        path = made(folder / name, rows, channels)
        model = folder / "long.cofault"
        for command in (("fit", path, "-o", model), ("diagnose", model, path)):
            seconds, cpu, peak = measure("-m", "cofault", *command)
            size = f"{path.stat().st_size / 1e9:.1f}", f"{rows:,} × {channels:,}"
            row(name, *size, command[0], f"{seconds:.0f}", f"{cpu:.0f}", f"{peak:.0f}")
        path.unlink()


def growth(folder: Path, _: float) -> None:
    """Reading ten times the channels, rows, runs or files."""
    heading("reading", "from", "CPU s", "to", "CPU s", "ratio")
    cases = {
        "channels, CSV": (".csv", (600, 1999), (600, 19_990)),
        "channels, Parquet": (".parquet", (600, 1999), (600, 19_990)),
        "rows": (".csv", (200_000, 52), (2_000_000, 52)),
        "runs": (".csv", (72_000, 52, 240), (720_000, 52, 240)),
        "files": ("", (72_000, 52, 240), (720_000, 52, 240)),
    }
    for name, (suffix, *shapes) in cases.items():
        paths = [made(folder / f"growth{at}{suffix}", *shape) for at, shape in enumerate(shapes)]
        small, large = (cpu for _, cpu, _ in best(2, *(("-c", COFAULT, path) for path in paths)))
        sizes = [f"{shape[0]:,} × {shape[1]:,}" for shape in shapes]
        row(name, sizes[0], f"{small:.2f}", sizes[1], f"{large:.2f}", f"{large / small:.1f}")


def command(folder: Path, _: float) -> None:
    """`diagnose` beside a process that imports NumPy and Polars and reads the same CSV."""
    model = fitted(folder, 7200, 52, 240)
    heading("diagnose, 52 channels", "Polars, s", "cofault, s", "ratio", "ratio of CPU time")
    cases = {
        "240 rows": ("small.csv", 240, 15),
        "700,800 rows in 2,920 runs": ("runs.csv", 700_800, 3),
        "700,800 rows in 2,920 files": ("files", 700_800, 2),
    }
    for name, (file, rows, repeats) in cases.items():
        path = made(folder / file, rows, 52, 240)
        files = sorted(path.iterdir()) if path.is_dir() else [path]
        theirs, ours = best(
            repeats, ("-c", POLARS, *files), ("-m", "cofault", "diagnose", model, path)
        )
        ratios = (f"{ours[at] / theirs[at]:.2f}" for at in (0, 1))
        row(name, f"{theirs[0]:.2f}", f"{ours[0]:.2f}", *ratios)


SECTIONS: dict[str, Callable[[Path, float], None]] = {
    f.__name__: f for f in (long, growth, command)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)}; all by default")
    parser.add_argument("--gigabytes", type=float, default=5)
    parser.add_argument("--folder", type=Path, help="where to put the temporary files")
    arguments = parser.parse_args()
    for name in arguments.sections or SECTIONS:
        with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
            SECTIONS[name](Path(folder), arguments.gigabytes)


if __name__ == "__main__":
    main()
