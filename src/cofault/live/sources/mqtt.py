"""The connection to an MQTT broker."""

import os
import ssl
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from cofault.errors import CofaultError, InputError
from cofault.live.ledger import Ledger
from cofault.live.sources.inbox import Inbox
from cofault.live.sources.topics import Message
from cofault.telemetry import limits

if TYPE_CHECKING:
    from paho.mqtt.client import Client

USERNAME, PASSWORD = "COFAULT_MQTT_USERNAME", "COFAULT_MQTT_PASSWORD"

_PORTS = {"mqtt": 1883, "mqtts": 8883}
_INBOX_BYTES = 32 * 2**20
_MESSAGE_OVERHEAD = 200
_MOST_UNCONFIRMED = 10_000
_ANSWER_SECONDS = 10
_KEEPALIVE_SECONDS = 15
_LONGEST_RETRY_SECONDS = 8


class BrokerError(CofaultError):
    """A broker that cannot be reached, trusted or used."""


@dataclass(frozen=True)
class Address:
    """Where a broker is. With `secure`, its certificate must be signed by the `authority`."""

    host: str
    port: int
    secure: bool
    authority: Path | None = None

    @classmethod
    def parse(cls, url: str, authority: Path | None = None) -> "Address":
        """No message repeats the URL, since it may hold a password."""
        if "@" in url:
            raise InputError(f"give credentials in {USERNAME} and {PASSWORD}, not in the URL")
        try:
            parts = urlsplit(url)
            port = parts.port or _PORTS[parts.scheme]
            sound = parts.scheme in _PORTS and not (parts.path.strip("/") or parts.query)
        except (KeyError, ValueError):
            sound = False
        if not sound or not parts.hostname:
            raise InputError("--mqtt takes mqtt://HOST[:PORT] or mqtts://HOST[:PORT]")
        if authority and parts.scheme != "mqtts":
            raise InputError("--ca-file needs an mqtts:// URL")
        return cls(parts.hostname, port, parts.scheme == "mqtts", authority)

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


class Broker:
    """Listens and publishes at QoS 1, and reconnects by itself.

    The broker is asked to keep messages for the `session` while the connection is down.

    Attributes
    ----------
    inbox
        The messages that have come. Those for which it has no room are dropped and counted.
    """

    def __init__(
        self,
        address: Address,
        topics: Sequence[str],
        publish: str | None,
        session: str,
        ledger: Ledger,
    ) -> None:
        for topic in topics:
            _check_topic(topic, wildcards=True)
        if publish is not None:
            _check_topic(publish, wildcards=False)
        self.inbox = Inbox[Message](_INBOX_BYTES)
        self.connected = False
        self._address, self._topics, self._publish, self._ledger = address, topics, publish, ledger
        self._client = _client(address, session)
        self._answered, self._refusal = threading.Event(), ""
        self._unconfirmed: dict[int, str] = {}
        self._confirmed: set[int] = set()

    def connect(self) -> None:
        """Wait until the broker has agreed. Only this first attempt can end in an error."""
        client, address = self._client, self._address
        client.on_connect, client.on_subscribe = self._on_connect, self._on_subscribe
        client.on_disconnect, client.on_connect_fail = self._on_disconnect, self._on_connect_fail
        client.on_message, client.on_publish = self._on_message, self._on_publish
        try:
            client.connect(address.host, address.port, _KEEPALIVE_SECONDS)
        except ssl.SSLCertVerificationError as error:
            raise BrokerError(
                f"the certificate of {address} cannot be trusted: {error.verify_message};"
                " check the host name, or give its authority with --ca-file"
            ) from error
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or error
            raise BrokerError(f"cannot reach the broker at {address}: {cause}") from error
        client.loop_start()
        self._answered.wait(_ANSWER_SECONDS)
        if not self.connected:
            refusal = self._refusal or "did not answer"
            self.close(keep_session=True)
            raise BrokerError(f"the broker at {address} {refusal}")

    def publish(self, lines: Sequence[str]) -> None:
        """Send lines to the one topic that the user named, now or once the broker is back."""
        if self._publish is None:
            return
        room = _MOST_UNCONFIRMED - len(self.unconfirmed())
        for line in lines[:room]:
            self._unconfirmed[self._client.publish(self._publish, line, qos=1).mid] = line
        if lines[room:]:
            self._ledger.note_once("too many lines wait for the broker; some are not published")

    def unconfirmed(self) -> list[str]:
        """Return the lines that the broker has yet to acknowledge."""
        while self._confirmed:
            self._unconfirmed.pop(self._confirmed.pop(), None)
        return list(self._unconfirmed.values())

    def stop_listening(self) -> None:
        """Acknowledge no more messages, so that the broker keeps them for the session."""
        self._client.manual_ack_set(True)

    def drain(self) -> None:
        """Give the broker a moment to acknowledge the last lines."""
        deadline = time.monotonic() + _ANSWER_SECONDS / 2
        while self.unconfirmed() and self.connected and time.monotonic() < deadline:
            time.sleep(0.01)

    def close(self, *, keep_session: bool) -> None:
        if self._topics and not keep_session:  # Or the broker would save messages for nobody.
            self._client.unsubscribe(list(self._topics))
        self._client.on_disconnect = None
        self._client.disconnect()
        self._client.loop_stop()
        self.inbox.close()

    def _on_connect(self, client: "Client", _data: Any, _flags: Any, reason: Any, _: Any) -> None:
        if reason.is_failure:
            login = reason in ("Not authorized", "Bad user name or password")
            advice = f"; check the user name in {USERNAME} and the password in {PASSWORD}"
            self._refuse(f"refused the connection: {str(reason).lower()}{advice * login}")
        elif self._topics:
            client.subscribe([(topic, 1) for topic in self._topics])
        else:
            self._agree()

    def _on_subscribe(self, _client: Any, _data: Any, _id: int, reasons: Any, _: Any) -> None:
        refused = [t for t, reason in zip(self._topics, reasons, strict=False) if reason.is_failure]
        if refused:
            self._refuse(f"refused the subscription to {refused[0]}")
        else:
            self._agree()

    def _on_disconnect(self, *_: Any) -> None:
        if self.connected:
            self.connected = False
            self._ledger.note(f"lost the broker at {self._address}; trying again")
        elif not self._refusal:
            hint = "" if self._address.secure else "; does it need mqtts://?"
            self._refuse(f"closed the connection{hint}")

    def _on_connect_fail(self, *_: Any) -> None:
        self._refuse("cannot be reached, or its certificate is not trusted")

    def _agree(self) -> None:
        again = self._answered.is_set()
        self._ledger.note(f"{'reconnected' if again else 'connected'} to {self._address}")
        self.connected, self._refusal = True, ""
        self._answered.set()

    def _refuse(self, refusal: str) -> None:
        if self._answered.is_set() and refusal != self._refusal:
            self._ledger.note(f"the broker at {self._address} {refusal}")
        self._refusal = refusal
        self._answered.set()

    def _on_message(self, _client: Any, _data: Any, message: Any) -> None:
        from paho.mqtt.client import topic_matches_sub

        topic, size = message.topic, len(message.payload)
        # A session that was kept may still have the subscriptions of an earlier command.
        if not any(topic_matches_sub(_unshared(own), topic) for own in self._topics):
            return
        if size > limits.LINE_BYTES:
            self._ledger.lose("malformed", 1, f"a message over {limits.LINE_BYTES >> 20} MiB")
            return
        arrival = Message(topic, message.payload, time.time(), bool(message.retain))
        if not self.inbox.put(arrival, size + len(topic) + _MESSAGE_OVERHEAD, wait=False):
            self._ledger.lose("dropped", 1, "a message that came faster than it could be checked")

    def _on_publish(self, _client: Any, _data: Any, number: int, *_: Any) -> None:
        self._confirmed.add(number)


def new_session() -> str:
    """Return a client ID in the 23 letters and digits that every broker accepts."""
    return f"cofault{os.urandom(8).hex()}"


def _client(address: Address, session: str) -> "Client":
    try:
        from paho.mqtt.client import Client
        from paho.mqtt.enums import CallbackAPIVersion
    except ImportError:
        raise BrokerError("MQTT needs paho-mqtt: pip install paho-mqtt") from None

    client = Client(CallbackAPIVersion.VERSION2, session, clean_session=False)
    client.reconnect_delay_set(1, _LONGEST_RETRY_SECONDS)
    username, password = os.environ.get(USERNAME), os.environ.get(PASSWORD)
    if password and not username:
        raise InputError(f"{PASSWORD} is set, but {USERNAME} is not")
    if username:
        client.username_pw_set(username, password)
    if address.secure:
        try:
            client.tls_set_context(ssl.create_default_context(cafile=address.authority))
        except OSError as error:
            cause = "it holds no certificate" if isinstance(error, ssl.SSLError) else error.strerror
            raise InputError(f"cannot read {address.authority}: {cause}") from error
    return client


def _unshared(topic: str) -> str:
    return topic.split("/", 2)[-1] if topic.startswith("$share/") else topic


def _check_topic(topic: str, *, wildcards: bool) -> None:
    if not topic or not topic.isprintable() or len(topic.encode()) > 0xFFFF:
        raise InputError(f"{topic[:60]!r} is not an MQTT topic")
    levels = topic.split("/")
    if wildcards:
        levels = [level for level in levels[: -1 if levels[-1] == "#" else None] if level != "+"]
    if any("+" in level or "#" in level for level in levels):
        rule = "+ must be a whole level, and # the last" if wildcards else "it takes no + or #"
        raise InputError(
            f"{topic!r} cannot be {'a --topic' if wildcards else 'published to'}: {rule}"
        )
