import os
import queue
import unittest
import uuid

import stomp

# Only ends a hang.
TIMEOUT_SECONDS = 60
ADDRESS = [("127.0.0.1", int(os.environ["STOMP_PORT"]))]


class Client(stomp.ConnectionListener):
    def __init__(self, kind, headers, **options):
        self.messages, self.receipts, self.errors, self.beats = (
            queue.Queue() for _ in range(4)
        )
        self.connection = kind(ADDRESS, auto_decode=False, **options)
        self.connection.set_listener("test", self)
        self.connection.connect("guest", "guest", wait=True, headers=headers)

    def on_message(self, frame):
        self.messages.put(frame)

    def on_receipt(self, frame):
        self.receipts.put(frame)

    def on_error(self, frame):
        self.errors.put(frame)

    def on_heartbeat(self):
        self.beats.put(None)

    def call(self, method, *args, **headers):
        """Calls a method of the connection, and waits for the receipt."""
        getattr(self.connection, method)(*args, receipt=str(uuid.uuid4()), **headers)
        self.receipts.get(timeout=TIMEOUT_SECONDS)

    def subscribe(self, destination, **headers):
        self.call("subscribe", destination, id=destination, **headers)

    def next(self):
        return self.messages.get(timeout=TIMEOUT_SECONDS)

    def close(self):
        if self.connection.is_connected():
            self.call("disconnect")


class EveryVersion:
    def setUp(self):
        self.queue = f"/queue/{uuid.uuid4()}"
        self.client = self.connect()

    def connect(self, headers=None, **options):
        client = Client(self.kind, headers, **options)
        self.addCleanup(client.connection.transport.disconnect_socket)
        return client

    def test_bytes_and_headers_arrive_unchanged(self):
        body = bytes(range(256)) * 400
        headers = {
            "persistent": "true",
            "priority": "7",
            "correlation-id": "a:b",
            "bird": "tūī",
        }
        self.client.call("send", self.queue, body, **headers)
        self.client.subscribe(self.queue)
        message = self.client.next()
        self.assertEqual(message.body, body)
        self.assertEqual({name: message.headers[name] for name in headers}, headers)

    def test_text_has_no_length(self):
        self.connect(auto_content_length=False).call("send", self.queue, "kia ora 🐦")
        self.client.subscribe(self.queue)
        message = self.client.next()
        self.assertEqual(message.body.decode(), "kia ora 🐦")
        self.assertNotIn("content-length", message.headers)

    def test_what_is_not_acknowledged_comes_back(self):
        for body in "abc":
            self.client.call("send", self.queue, body)
        self.client.subscribe(self.queue, ack="client")
        _, second, _ = (self.client.next() for _ in range(3))
        self.client.call("ack", *self.naming(second.headers))
        self.client.close()
        other = self.connect()
        other.subscribe(self.queue)
        message = other.next()
        self.assertEqual((message.body, message.headers["redelivered"]), (b"c", "true"))

    def test_only_a_committed_transaction_sends(self):
        self.client.subscribe(self.queue)
        for ending in ("abort", "commit"):
            transaction = self.client.connection.begin()
            self.client.call("send", self.queue, ending, transaction=transaction)
            self.client.call(ending, transaction)
        self.assertEqual(self.client.next().body, b"commit")

    def test_a_selector_compares_numbers(self):
        self.client.subscribe(self.queue, selector="size > 5")
        for size in ("2", "10"):
            self.client.call("send", self.queue, size, size=size)
        self.assertEqual(self.client.next().body, b"10")

    def test_a_reply_reaches_a_temporary_queue(self):
        service = self.connect()
        service.subscribe(self.queue)
        self.client.subscribe("/temp-queue/replies")
        self.client.call(
            "send", self.queue, "ping", **{"reply-to": "/temp-queue/replies"}
        )
        service.call("send", service.next().headers["reply-to"], "pong")
        self.assertEqual(self.client.next().body, b"pong")

    def test_a_durable_subscription_outlives_its_connection(self):
        topic = f"/topic/{uuid.uuid4()}"
        login, durable = (
            {"client-id": f"urn:{topic}"},
            {"activemq.subscriptionName": "kept"},
        )
        first = self.connect(dict(login))
        first.subscribe(topic, **durable)
        first.close()
        self.client.call("send", topic, "missed", persistent="true")
        second = self.connect(login)
        second.subscribe(topic, **durable)
        self.assertEqual(second.next().body, b"missed")

    def test_an_error_names_its_cause(self):
        self.client.connection.send(self.queue, "", priority="high")
        self.assertIn(
            '"priority"',
            self.client.errors.get(timeout=TIMEOUT_SECONDS).headers["message"],
        )


class SinceVersion11(EveryVersion):
    def test_a_nack_redelivers(self):
        self.client.call("send", self.queue, "a")
        self.client.subscribe(self.queue, ack="client-individual")
        self.client.call("nack", *self.naming(self.client.next().headers))
        self.assertEqual(self.client.next().headers["redelivered"], "true")

    def test_headers_are_escaped(self):
        self.client.call("send", self.queue, "", note="a:b\\c\nd")
        self.client.subscribe(self.queue)
        self.assertEqual(self.client.next().headers["note"], "a:b\\c\nd")

    def test_heartbeats_come(self):
        client = self.connect(
            heartbeats=(0, 1000), heart_beat_receive_scale=TIMEOUT_SECONDS
        )
        for _ in range(2):
            client.beats.get(timeout=TIMEOUT_SECONDS)
        self.assertTrue(client.connection.is_connected())


class Stomp10(EveryVersion, unittest.TestCase):
    kind = stomp.Connection10

    def naming(self, headers):
        return [headers["message-id"]]


class Stomp11(SinceVersion11, unittest.TestCase):
    kind = stomp.Connection11

    def naming(self, headers):
        return [headers["message-id"], headers["subscription"]]


class Stomp12(SinceVersion11, unittest.TestCase):
    kind = stomp.Connection12

    def naming(self, headers):
        return [headers["ack"]]
