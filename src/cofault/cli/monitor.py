"""`cofault monitor`: follow telemetry as it arrives."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from cofault.cli.model_argument import ModelArgument, load_model
from cofault.cli.reading import Reading, reading_options
from cofault.errors import InputError


def _option(flag: str, metavar: str | None, description: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=description, show_default=False)


@reading_options(packets=False)
def monitor(
    model_file: ModelArgument,
    *,
    mqtt: Annotated[
        str | None, _option("--mqtt", "URL", "A broker: mqtt://HOST[:PORT] or mqtts://HOST[:PORT].")
    ] = None,
    topics: Annotated[
        list[str] | None,
        _option("--topic", "TOPIC", "Where JSON rows come, or with + or #, single channels."),
    ] = None,
    publish: Annotated[
        str | None, _option("--publish", "TOPIC", "Send each line to this topic as well.")
    ] = None,
    ca_file: Annotated[
        Path | None,
        _option("--ca-file", "FILE", "The authority that signs the broker's certificate."),
    ] = None,
    arrival_time: Annotated[
        bool, _option("--arrival-time", None, "Date messages that have no time by their arrival.")
    ] = False,
    state: Annotated[
        Path | None, _option("--state", "FILE", "Save here, and go on from here after a restart.")
    ] = None,
    silence: Annotated[
        float | None, _option("--silence", "SECONDS", "Report when no row has come for so long.")
    ] = None,
    reading: Reading,
) -> None:
    """Print a JSON line whenever a finding opens, changes or closes.

    Reads CSV or JSON Lines from standard input, or messages from a broker. Its user name and
    password come from COFAULT_MQTT_USERNAME and COFAULT_MQTT_PASSWORD.
    """
    if mqtt is None and (topics or publish is not None or ca_file):
        raise InputError("name the broker with --mqtt URL; there is no default")
    if mqtt is not None and not topics and publish is None:
        raise InputError("--mqtt needs a --topic to listen to, or one to --publish to")
    if arrival_time and not topics:
        raise InputError("--arrival-time is for messages from a --topic")
    if silence is not None and not silence > 0:
        raise InputError(f"--silence takes a positive number of seconds, not {silence:g}")
    if not topics and not sys.stdin:
        raise InputError("standard input is closed")

    from cofault.cli.status import monitor_output
    from cofault.live.reading import stream_options
    from cofault.live.service import Service, Settings
    from cofault.live.sources.mqtt import Address

    lists = reading.ignore or (), reading.keep or (), reading.missing or ()
    settings = Settings(
        stream_options(reading.time, reading.run, *lists, reading.time_format),
        descriptor=-1 if topics else sys.stdin.fileno(),
        broker=None if mqtt is None else Address.parse(mqtt, ca_file),
        topics=tuple(topics or ()),
        publish=publish,
        stamp=arrival_time,
        state=state,
        silence=silence,
    )
    model = load_model(model_file)
    # Only now, since Polars sets a handler of its own when it is imported.
    with _stopped_by_signals() as stop, monitor_output(model) as output:
        Service(model, settings, output).run(stop)


@contextmanager
def _stopped_by_signals() -> Iterator[threading.Event]:
    """Let Ctrl-C and SIGTERM ask for an orderly end. A second one does not wait for it."""
    stop = threading.Event()

    def ask(*_: object) -> None:
        if stop.is_set():
            raise KeyboardInterrupt
        stop.set()

    before = {number: signal.signal(number, ask) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield stop
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
