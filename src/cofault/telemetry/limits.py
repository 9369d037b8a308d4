"""The sizes past which telemetry is refused, and those that decide how it is read."""

from cofault.errors import InputError

COLUMNS = 20_000
LINE_BYTES = 2 * 2**20
STATES = 1_000
UNPACKED_BYTES = 32 * 2**30
PACKING_RATIO = 200
WHOLE_FILE_BYTES = 2**30
WHOLE_VALUES = 250_000_000

BLOCK_BYTES = 8 * 2**20
SLICE_BYTES = 128 * 2**20
KEPT_VALUES = 48_000_000
LATE_VALUES = 8_000_000
TRAINING_VALUES = 10_000_000
FEWEST_TRAINING_ROWS = 4_096


def check_columns(count: int) -> None:
    if count > COLUMNS:
        raise InputError(f"{count:,} columns are past the limit of {COLUMNS:,}")


def check_line(size: int) -> None:
    if size > LINE_BYTES:
        raise InputError(f"a line is longer than the limit of {LINE_BYTES // 2**20} MiB")


def check_unpacked(size: int, packed: int) -> None:
    if size > UNPACKED_BYTES or size > max(PACKING_RATIO * packed, 8 * BLOCK_BYTES):
        raise InputError(
            f"it unpacks past the limit of {UNPACKED_BYTES // 2**30} GiB"
            f" or {PACKING_RATIO} times its packed size"
        )


def check_whole_file(size: int, form: str) -> None:
    if size > WHOLE_FILE_BYTES:
        raise InputError(
            f"it is past the limit of {WHOLE_FILE_BYTES // 2**30} GiB for {form};"
            " export it as CSV or Parquet"
        )


def check_whole(values: int, job: str) -> None:
    if values > WHOLE_VALUES:
        raise InputError(
            f"it must be read whole to be {job}, and is past the limit of {WHOLE_VALUES:,} values"
            " for that; split it by time"
        )
