import random
import uuid

from proton import (
    UNDESCRIBED,
    Array,
    Data,
    Described,
    Message,
    byte,
    char,
    decimal32,
    decimal64,
    decimal128,
    float32,
    int32,
    short,
    symbol,
    timestamp,
    ubyte,
    uint,
    ulong,
    ushort,
)
from support import BrokerCase

HEADER, ANNOTATIONS, PROPERTIES, APPLICATION_PROPERTIES = 0x70, 0x72, 0x73, 0x74
DATA, SEQUENCE, VALUE, FOOTER = 0x75, 0x76, 0x77, 0x78

SIMPLE_VALUES = {
    "null": None,
    "boolean": True,
    "ubyte": ubyte(255),
    "ushort": ushort(7),
    "uint": uint(0),
    "ulong": ulong(2**64 - 1),
    "byte": byte(7),
    "short": short(-32768),
    "int": int32(7),
    "long": 2**53 + 1,
    "float": float32(0.5),
    "double": 2.0,
    "nan": float("nan"),
    "decimal32": decimal32(7),
    "decimal64": decimal64(7),
    "decimal128": decimal128(bytes(range(16))),
    "char": char("ā"),
    "timestamp": timestamp(1_700_000_000_000),
    "uuid": uuid.UUID(int=7),
    "binary": b"\x00\xff",
    "string": "tēnā koe 🐦",
    "symbol": symbol("name"),
}
VALUES = {
    **SIMPLE_VALUES,
    "list": [int32(1), [], ["nested"]],
    "map": {int32(1): "integer key", symbol("key"): {}},
    "array": Array(UNDESCRIBED, Data.SHORT, 1, 2),
    "described": Described(symbol("app:point"), Described(ulong(7), [1, 2])),
}


def section(code, value):
    data = Data()
    data.put_object(Described(ulong(code), value))
    return data.encode()


def sections(payload):
    """Gives the code and the bytes of each section."""
    while payload:
        data = Data()
        size = data.decode(payload)
        data.rewind()
        data.next()
        yield data.get_object().descriptor, payload[:size]
        payload = payload[size:]


class TypeTest(BrokerCase):
    def setUp(self):
        super().setUp()
        self.sender = self.client.sender(self.queue)
        self.receiver = self.client.receiver(self.queue)

    def relay(self, payload):
        self.sender.send_bytes(section(HEADER, [True]) + payload)
        return self.receiver.take().payload

    def assert_unchanged(self, bare_message):
        arrived = sections(self.relay(bare_message))
        self.assertEqual(
            b"".join(raw for code, raw in arrived if code >= PROPERTIES), bare_message
        )

    def test_value_of_each_type_arrives_byte_for_byte(self):
        for name, value in VALUES.items():
            with self.subTest(name):
                self.assert_unchanged(section(VALUE, value))

    def test_application_properties_of_each_type_arrive_byte_for_byte(self):
        self.assert_unchanged(
            section(APPLICATION_PROPERTIES, SIMPLE_VALUES) + section(VALUE, "a")
        )

    def test_properties_with_each_type_of_id_arrive_byte_for_byte(self):
        for name in ("ulong", "uuid", "binary", "string"):
            identifier = VALUES[name]
            fields = [
                identifier,
                None,
                self.queue,
                "subject",
                "replies",
                identifier,
                symbol("text/plain"),
            ]
            fields += [
                symbol("gzip"),
                None,
                VALUES["timestamp"],
                "group",
                uint(7),
                "reply group",
            ]
            with self.subTest(name):
                self.assert_unchanged(section(PROPERTIES, fields) + section(DATA, b"a"))

    def test_several_body_sections_stay_apart(self):
        self.assert_unchanged(
            section(DATA, b"a") + section(DATA, b"") + section(DATA, b"b")
        )
        self.assert_unchanged(section(SEQUENCE, [byte(1)]) + section(SEQUENCE, ["b"]))

    def test_footer_arrives_byte_for_byte_after_the_body(self):
        footer = {symbol(f"x-opt-{name}"): value for name, value in VALUES.items()}
        self.assert_unchanged(section(DATA, b"a") + section(FOOTER, footer))

    def test_annotations_keep_their_types_on_a_redelivery_too(self):
        sent = {symbol(f"x-opt-{name}"): value for name, value in VALUES.items()}
        self.sender.send_bytes(section(ANNOTATIONS, sent) + section(VALUE, "a"))
        for _ in range(2):
            arrival = self.receiver.take()
            arrived = {key: arrival.message.annotations[key] for key in sent}
            self.assertEqual(section(ANNOTATIONS, arrived), section(ANNOTATIONS, sent))
            arrival.delivery.local.failed = True
            arrival.settle(arrival.delivery.MODIFIED)


class TransferTest(BrokerCase):
    def begin(self, sender, payload):
        """Writes the first half of a message, so that the broker holds an unfinished delivery."""
        delivery = sender.start(payload[: len(payload) // 2])
        self.client.wait(lambda: not delivery.pending, msg="write half a message")
        self.client.round_trip()
        return delivery

    def test_message_of_thousands_of_frames_arrives_whole(self):
        body = random.Random(1).randbytes(3_000_000)
        self.send(self.queue, body)
        narrow = self.connect(max_frame_size=512)
        self.assertTrue(narrow.receiver(self.queue).take().message.body == body)
        self.assertGreater(narrow.conn.transport.frames_input, len(body) / 512)

    def test_frames_of_two_links_may_interleave(self):
        slow = self.client.sender(self.queue)
        payload = Message("slow").encode()
        delivery = self.begin(slow, payload)
        self.send(self.queue, "quick")
        slow.link.stream(payload[len(payload) // 2 :])
        slow.link.advance()
        slow.outcome(delivery)

        self.assert_holds(self.queue, ["quick", "slow"])

    def test_aborted_transfer_is_discarded_and_the_link_goes_on(self):
        sender = self.client.sender(self.queue)
        # The half that is written would pass for a whole message.
        self.begin(sender, section(DATA, b"half") * 2).abort()
        sender.send("whole")

        self.assert_holds(self.queue, ["whole"])

    def test_transfer_cut_short_by_a_detach_is_discarded(self):
        sender = self.client.sender(self.queue)
        self.begin(sender, section(DATA, b"half") * 2)
        sender.close()

        self.assert_holds(self.queue, [])
