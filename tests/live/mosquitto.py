"""A real broker on a free loopback port, and a client to talk to it."""

import getpass
import os
import queue
import shutil
import socket
import subprocess
import time

from live.rig import PATIENCE
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

PROGRAM = shutil.which(
    "mosquitto", path=os.pathsep.join([*os.get_exec_path(), "/usr/sbin", "/usr/local/sbin"])
)


class Mosquitto:
    def __init__(self, folder):
        self.folder, self._process = folder, None
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.url = f"mqtt://127.0.0.1:{self.port}"

    def start(self, *settings):
        """It keeps its sessions when it is stopped and started again."""
        lines = (
            f"user {getpass.getuser()}",
            f"listener {self.port} 127.0.0.1",
            f"persistence true\npersistence_location {self.folder}/\nmax_queued_messages 0",
            *(settings or ["allow_anonymous true"]),
        )
        (path := self.folder / "mosquitto.conf").write_text("\n".join(lines) + "\n")
        self._process = subprocess.Popen([PROGRAM, "-c", path], stderr=subprocess.DEVNULL)
        while self._process.poll() is None:
            with socket.socket() as probe:
                if not probe.connect_ex(("127.0.0.1", self.port)):
                    return self
            time.sleep(0.02)
        raise AssertionError("mosquitto did not start")

    def stop(self):
        if self._process:
            self._process.terminate()
            self._process.wait(PATIENCE)


class Peer:
    """Publishes telemetry, and hears what is published on `findings`."""

    def __init__(self, broker, findings="unused"):
        self.heard, ready = queue.Queue(), queue.Queue()
        self._client = client = Client(CallbackAPIVersion.VERSION2)
        client.on_message = lambda _client, _data, message: self.heard.put(message.payload)
        client.on_subscribe = lambda *_: ready.put(True)
        client.connect("127.0.0.1", broker.port)
        client.subscribe(findings, 1)
        client.loop_start()
        ready.get(timeout=PATIENCE)

    def send(self, messages):
        for sent in [self._client.publish(topic, payload, qos=1) for topic, payload in messages]:
            sent.wait_for_publish(PATIENCE)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._client.disconnect()
        self._client.loop_stop()
