import os
import queue
import socket
import unittest
import uuid

from paho.mqtt import client as mqtt
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.subscribeoptions import SubscribeOptions

PORT = int(os.environ["MQTT_PORT"])
# Only ends a hang.
TIMEOUT = 60


def properties(packet_type, **values):
    result = Properties(packet_type)
    for name, value in values.items():
        setattr(result, name, value)
    return result


class Client:
    """A Paho client whose calls wait for their answers."""

    def __init__(self, version, client_id, stored, will):
        self.answers = queue.Queue()
        self.messages = queue.Queue()
        self.endings = queue.Queue()
        options = {}
        if version == mqtt.MQTTv5:
            self.paho = mqtt.Client(client_id=client_id, protocol=version)
            options["clean_start"] = not stored
            if stored:
                options["properties"] = properties(
                    PacketTypes.CONNECT, SessionExpiryInterval=600
                )
        else:
            self.paho = mqtt.Client(
                client_id=client_id, clean_session=not stored, protocol=version
            )
        self.paho.on_connect = self.paho.on_subscribe = self.answered
        self.paho.on_message = lambda _, __, message: self.messages.put(message)
        self.paho.on_disconnect = self.ended
        if will:
            self.paho.will_set(will, "gone", qos=1)
        self.paho.connect("127.0.0.1", PORT, **options)
        self.paho.loop_start()
        self.connack = self.answers.get(timeout=TIMEOUT)

    def answered(self, _client, _userdata, *answer):
        self.answers.put(answer)

    def ended(self, _client, _userdata, reason, *_properties):
        # Or it would reconnect.
        self.paho.disconnect()
        self.endings.put(reason)

    def subscribe(self, topic, qos=0, **options):
        self.paho.subscribe(topic, qos, **options)
        self.answers.get(timeout=TIMEOUT)
        return self

    def publish(self, topic, payload, qos=1, **options):
        info = self.paho.publish(topic, payload, qos, **options)
        info.wait_for_publish(TIMEOUT)
        assert info.is_published()

    def take(self):
        return self.messages.get(timeout=TIMEOUT)

    def close(self):
        self.paho.disconnect()
        self.paho.loop_stop()


class EveryVersion:
    def setUp(self):
        self.topic = uuid.uuid4().hex

    def connect(self, client_id=None, stored=False, will=None):
        if client_id is None:
            client_id = uuid.uuid4().hex[:23]
        client = Client(self.version, client_id, stored, will)
        self.addCleanup(client.close)
        self.assertEqual(client.connack[1], 0)
        return client

    def test_bytes_arrive_at_each_qos(self):
        subscriber = self.connect().subscribe(f"{self.topic}/+", 2)
        publisher = self.connect()
        for qos in range(3):
            publisher.publish(f"{self.topic}/v1.{qos}", bytes(range(256)), qos)
            message = subscriber.take()
            self.assertEqual(
                (message.topic, message.qos, message.payload),
                (f"{self.topic}/v1.{qos}", qos, bytes(range(256))),
            )

    def test_a_stored_session_gets_what_it_missed_in_order(self):
        name = self.topic[:23]
        self.connect(name, stored=True).subscribe(self.topic, 2).close()
        publisher = self.connect()
        for number in range(100):
            publisher.publish(self.topic, number, qos=2)
        returned = self.connect(name, stored=True)
        numbers = [int(returned.take().payload) for _ in range(100)]
        self.assertEqual(numbers, list(range(100)))

    def test_a_late_subscriber_gets_the_retained_message(self):
        self.connect().publish(self.topic, "last", retain=True)
        message = self.connect().subscribe(f"{self.topic}/#").take()
        self.assertEqual((message.payload, message.retain), (b"last", True))

    def test_a_lost_connection_sends_its_will(self):
        watcher = self.connect().subscribe(self.topic, 1)
        self.connect(will=self.topic).paho.socket().shutdown(socket.SHUT_RDWR)
        self.assertEqual(watcher.take().payload, b"gone")


class Mqtt31(EveryVersion, unittest.TestCase):
    version = mqtt.MQTTv31


class Mqtt311(EveryVersion, unittest.TestCase):
    version = mqtt.MQTTv311


class Mqtt5(EveryVersion, unittest.TestCase):
    version = mqtt.MQTTv5

    def test_properties_arrive_as_they_were_sent(self):
        sent = {
            "UserProperty": [("b", "1"), ("2", ""), ("b", "0"), ("1", "é")],
            "CorrelationData": b"\x00\xff",
            "ResponseTopic": "replies/a.b",
            "ContentType": "text/plain",
            "PayloadFormatIndicator": 1,
        }
        client = self.connect().subscribe(self.topic)
        client.publish(
            self.topic, "é", properties=properties(PacketTypes.PUBLISH, **sent)
        )
        received = client.take().properties
        self.assertEqual({name: getattr(received, name) for name in sent}, sent)

    def test_options_and_identifiers_apply(self):
        client = self.connect().subscribe(
            self.topic,
            options=SubscribeOptions(qos=1, noLocal=True, retainAsPublished=True),
            properties=properties(PacketTypes.SUBSCRIBE, SubscriptionIdentifier=300),
        )
        client.publish(self.topic, "own")
        self.connect().publish(self.topic, "other", retain=True)
        message = client.take()
        self.assertEqual(
            (
                message.payload,
                message.retain,
                message.properties.SubscriptionIdentifier,
            ),
            (b"other", True, [300]),
        )

    def test_a_shared_subscription_takes_turns(self):
        shared = f"$share/workers/{self.topic}"
        workers = [self.connect().subscribe(shared, 1) for _ in range(2)]
        publisher = self.connect()
        for number in range(4):
            publisher.publish(self.topic, number)
        numbers = [int(worker.take().payload) for worker in workers * 2]
        self.assertEqual(sorted(numbers), [0, 1, 2, 3])

    def test_an_assigned_client_id_can_be_taken_over(self):
        first = self.connect("")
        self.connect(first.connack[2].AssignedClientIdentifier)
        self.assertEqual(first.endings.get(timeout=TIMEOUT), 0x8E)
