import json
import shutil
import signal
import subprocess

import pytest
from live.mosquitto import PROGRAM, Mosquitto, Peer
from live.rig import PATIENCE, diagnosed, final
from methods.tanks import EVENTFUL, SENSORS, run

from cofault.live.sources.mqtt import PASSWORD, USERNAME

ROWS = [("rig/rows", line) for line in EVENTFUL.write_ndjson().splitlines()]
# Whatever was sent before it has been read once this has been refused.
LAST = ("rig/rows", "the end")


def tool(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


@pytest.fixture
def broker(tmp_path):
    if not PROGRAM:
        pytest.skip("mosquitto is not installed")
    broker = Mosquitto(tmp_path)
    yield broker
    broker.stop()


def test_a_broker_that_restarts_midway_loses_no_row(model, broker, start):
    monitor = start("--mqtt", broker.start().url, "--topic", "rig/#", "--publish", "rig/findings")
    monitor.wait_for("connected to")
    with Peer(broker, "rig/findings") as peer:
        peer.send(ROWS[:120])
        assert json.loads(peer.heard.get(timeout=PATIENCE))["event"] == "opened"
    broker.stop()
    monitor.wait_for("lost the broker")
    with Peer(broker.start()) as peer:
        peer.send([*ROWS[120:], LAST])
    monitor.wait_for("not a row")
    assert monitor.end(signal.SIGTERM) == 0
    assert final(monitor.lines) == diagnosed(model, EVENTFUL)
    assert " 1 malformed" in monitor.err[-1]  # Its own lines were not taken for telemetry.


def test_a_monitor_that_restarts_is_given_what_it_missed(model, broker, start, tmp_path):
    arguments = "--mqtt", broker.start().url, "--topic", "rig/rows", "--state", tmp_path / "state"
    with Peer(broker, "out") as peer:
        first = start(*arguments, "--publish", "out")
        first.wait_for("connected to")
        peer.send([ROWS[0], ("rig/rows", "9" * 3_000_000), *ROWS[1:120]])
        first.wait_for('"opened"')
        assert first.end(signal.SIGTERM) == 0
        assert "1 malformed" in first.err[-1]
        peer.send([*ROWS[120:], LAST])
        second = start(*arguments, "--publish", "out")
        second.wait_for("not a row")
        assert second.end(signal.SIGTERM) == 0
        lines = first.lines + second.lines
        assert [json.loads(peer.heard.get(timeout=PATIENCE)) for _ in lines] == lines
    ended, lasting = sorted(final(lines), key=lambda line: line["start"])
    assert ended in diagnosed(model, EVENTFUL)
    assert (lasting["start"], lasting["end"]) == (700, None)


def test_a_topic_for_each_channel(model, broker, start):
    data = run("left_high").select("time", "drive", *SENSORS)
    samples = data.unpivot(index="time").sort("time").rows()
    monitor = start("--mqtt", broker.start().url, "--topic", "rig/+")
    monitor.wait_for("connected to")
    with Peer(broker) as peer:
        peer.send((f"rig/{name}", json.dumps({"time": t, "value": v})) for t, name, v in samples)
        peer.send([LAST])
    monitor.wait_for("not a row")
    assert monitor.end(signal.SIGINT) == 0
    assert final(monitor.lines) == diagnosed(model, data, "rig/+")


def test_findings_in_a_pipe_can_be_published(broker, piped):
    with Peer(broker.start(), "out") as peer:
        result = piped(run("left_high").write_csv(), "--mqtt", broker.url, "--publish", "out")
        assert peer.heard.get(timeout=PATIENCE).decode() == result.out.splitlines()[0]


def test_credentials_come_from_the_environment_and_are_never_shown(broker, piped, monkeypatch):
    users = broker.folder / "users"
    subprocess.run([tool("mosquitto_passwd"), "-b", "-c", users, "ada", "s3cret"], check=True)
    arguments = "--mqtt", broker.start(f"password_file {users}").url, "--publish", "out"
    monkeypatch.setenv(USERNAME, "ada")
    monkeypatch.setenv(PASSWORD, "s3cret-not")
    wrong = piped("", *arguments)
    assert wrong.refused("refused the connection: not authorized; check the user name")
    monkeypatch.setenv(PASSWORD, "s3cret")
    right = piped(run().write_csv(), *arguments)
    assert (right.status, "connected to" in right.err) == (0, True)
    in_url = piped("", "--mqtt", broker.url.replace("//", "//ada:s3cret@"), "--publish", "out")
    assert in_url.refused("not in the URL")
    assert "s3cret" not in wrong.err + right.err + in_url.err


def test_a_certificate_must_be_trusted_and_name_the_host(broker, piped):
    certificate, key = broker.folder / "broker.crt", broker.folder / "broker.key"
    request = "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=broker"
    files = "-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key
    subprocess.run([tool("openssl"), *request.split(), *files], check=True, capture_output=True)
    broker.start("allow_anonymous true", f"certfile {certificate}", f"keyfile {key}")

    def reach(scheme, host, *more):
        url = f"{scheme}://{host}:{broker.port}"
        return piped(run().write_csv(), "--mqtt", url, "--publish", "out", *more)

    assert reach("mqtts", "127.0.0.1", "--ca-file", certificate).status == 0
    assert reach("mqtts", "127.0.0.1").refused("cannot be trusted: self")
    assert reach("mqtts", "localhost", "--ca-file", certificate).refused("mismatch")
    assert reach("mqtts", "127.0.0.1", "--ca-file", key).refused("holds no certificate")
    assert reach("mqtt", "127.0.0.1").refused("does it need mqtts://?")


@pytest.mark.parametrize(
    ("scheme", "arguments", "cause"),
    [
        ("mqtt", ["--topic", "a"], "cannot reach the broker"),
        ("http", ["--topic", "a"], "--mqtt takes"),
        ("mqtt", ["--topic", "a/#/b"], "# the last"),
        ("mqtt", ["--publish", "a/+"], "takes no + or #"),
        ("mqtt", ["--topic", "a", "--ca-file", "ca.crt"], "needs an mqtts://"),
    ],
)
def test_bad_settings_are_refused(piped, tmp_path, scheme, arguments, cause):
    url = f"{scheme}://127.0.0.1:{Mosquitto(tmp_path).port}"
    assert piped("", "--mqtt", url, *arguments).refused(cause)
