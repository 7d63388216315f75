import os

from proton import ConnectionException, Timeout, symbol
from support import BrokerCase


class ConnectionTest(BrokerCase):
    def assert_carries_a_message(self, client):
        client.sender(self.queue).send("a")
        self.assertEqual(client.receiver(self.queue).drain(), ["a"])

    def test_sasl_anonymous_is_admitted(self):
        client = self.connect(allowed_mechs="ANONYMOUS")
        self.assertEqual(client.conn.transport.sasl().mech, "ANONYMOUS")
        self.assert_carries_a_message(client)

    def test_sasl_plain_is_admitted_with_any_credentials(self):
        client = self.connect(
            allowed_mechs="PLAIN",
            allow_insecure_mechs=True,
            user="anyone",
            password="anything",
        )
        self.assertEqual(client.conn.transport.sasl().mech, "PLAIN")
        self.assert_carries_a_message(client)

    def test_client_without_sasl_is_admitted(self):
        self.assert_carries_a_message(self.connect(sasl_enabled=False))

    def test_sender_and_receiver_may_share_the_default_link_name(self):
        sender = self.client.sender(self.queue, name=None)
        receiver = self.client.receiver(self.queue, name=None)
        self.assertEqual(sender.link.name, receiver.link.name)
        sender.send("a")
        self.assertEqual(receiver.drain(), ["a"])

    def test_container_id_may_repeat_when_no_client_asks_to_be_alone(self):
        for client in [self.connect(container_id=self.name) for _ in range(2)]:
            self.assert_carries_a_message(client)

    def test_anonymous_relay_routes_each_message_by_its_address(self):
        self.assertIn(
            symbol("ANONYMOUS-RELAY"), self.client.conn.remote_offered_capabilities
        )
        subscriber = self.client.receiver(self.topic)
        relay = self.client.sender(None)
        relay.send("bare", address=self.queue)
        relay.send("prefixed", address=f"queue://{self.queue}")
        relay.send("published", address=self.topic)

        self.assert_holds(self.queue, ["bare", "prefixed"])
        self.assertEqual(subscriber.drain(), ["published"])

    def test_heart_beats_keep_an_idle_connection_and_silence_ends_one(self):
        url = os.environ["AMQP_SHORT_IDLE_URL"]
        # Proton writes only while it is waited on, so this client falls silent.
        silent = self.connect(url)
        beating = self.connect(url, heartbeat=3)
        advertised = beating.conn.transport.remote_idle_timeout
        self.assertGreater(advertised, 0)

        # A peer may wait for twice the time that it advertises (AMQP 2.4.5).
        idle_seconds = max(3, 2 * advertised) + 1.5
        with self.assertRaises(Timeout):
            beating.wait(lambda: False, timeout=idle_seconds)

        self.assert_carries_a_message(beating)
        with self.assertRaises(ConnectionException):
            silent.round_trip()
