"""Real exports, read with no options and checked against what their sources say they hold.

    python benchmarks/exports.py DATA_FOLDER

The folder holds `exports`, `birds` and `adapt/native`.
"""

import argparse
from datetime import datetime
from pathlib import Path

import numpy as np

from cofault import CofaultError, read

# The rows of the first run, and the value of one channel at one time.
EXPECTED = {
    "exports/grafana_joined.csv": (1302, "2023-05-25 03:00", "tlm_mb_solar_common_v", 0.63),
    "exports/grafana_single.csv": (2000, "2023-12-02 00:59:22", "58470.eps_bat_volt_val", 3.98),
    "exports/satnogs_decoded.csv": (181, "2019-09-10 16:37:37Z", "bat0_volt", 3.875),
    "exports/satnogs_decoded.json": (6, "2019-08-11 09:41:34", "bat0_volt", 3.6875),
    "exports/influx_annotated.csv": (1249, "2015-08-22 22:12Z", "water_level", 4.948),
    "exports/campbell_toa5.dat": (264, "2025-06-17 06:00", "BattV", 11.98),
    "exports/labview.lvm": (2000, "2013-08-30 09:18:17.725441", "F", 0.05253),
    "exports/semicolon_decimal_comma.csv": (1000, "2004-03-10 18:00", "CO(GT)", 2.6),
    "exports/intel_lab_headerless.txt": (2000, "2004-02-28 00:59:16.02785", "column_4", 19.9884),
    "exports/jpss1_packets.bin": (1000, "2021-04-09 00:00:00.007137Z", "ADGPSPOSX", 6389695.5),
    "adapt/native/Exp_304_comp3_pb.txt": (213, "2007-07-31 14:44:03.451-07:00", "E135", 25.8310833),
    "birds/RAAVANA.xlsx": (1079, 0, "Vpy (mV)", 1.53),
}


def check(path: Path, rows: int, time: str | float, channel: str, value: float) -> str:
    xtce = next(path.parent.glob("*.xml")) if path.suffix == ".bin" else None
    try:
        chunk = next(read(path, xtce=xtce).chunks())
    except CofaultError as error:
        return f"refused: {error}"
    run = chunk.run
    moment = datetime.fromisoformat(time) if isinstance(time, str) else time
    at = [row for row, seconds in enumerate(chunk.times) if run.clock.time(seconds) == moment]
    found = chunk.values[at, [c.name for c in run.channels].index(channel)]
    measured = [c.name not in run.ignored for c in run.channels]
    return (
        f"{'right' if len(chunk.times) == rows and value in found else 'WRONG'}:"
        f" {len(chunk.times)} rows, {sum(measured)} channels,"
        f" {np.isnan(chunk.values[:, measured]).sum()} missing cells"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    for name, expected in EXPECTED.items():
        print(f"{name:38}", check(folder / name, *expected))


if __name__ == "__main__":
    main()
