from proton import Described, symbol, ulong
from proton.reactor import Copy, DurableSubscription, Filter, Selector
from support import BrokerCase, Configure, Refused

NO_LOCAL = Filter(
    {symbol("no-local"): Described(symbol("apache.org:no-local-filter:list"), [])}
)


class SelectorTest(BrokerCase):
    def setUp(self):
        super().setUp()
        for number in range(4):
            self.send(self.queue, number, properties={"n": number})

    def test_selector_takes_its_matches_and_leaves_the_rest(self):
        self.assertEqual(
            self.client.receiver(self.queue, options=Selector("n > 1")).drain(), [2, 3]
        )
        self.assert_holds(self.queue, [0, 1])

    def test_selector_is_known_by_its_descriptor_and_echoed(self):
        filters = {symbol("any-name"): Described(ulong(0x468C00000004), "n = 1")}
        receiver = self.client.receiver(self.queue, options=Filter(filters))
        self.assertEqual(receiver.drain(), [1])

        echoed = receiver.link.remote_source.filter
        echoed.rewind()
        echoed.next()
        self.assertEqual(echoed.get_object(), filters)

    def test_bad_selector_is_refused_with_its_position(self):
        with self.assertRaises(Refused) as refusal:
            self.client.receiver(self.queue, options=Selector("n > 1 AND AND"))
        self.assertEqual(refusal.exception.condition.name, "amqp:invalid-field")
        self.assertRegex(refusal.exception.condition.description, r"\b11\b")
        self.assert_holds(self.queue, [0, 1, 2, 3])

    def test_browser_sees_its_matches_and_takes_nothing(self):
        self.assertEqual(
            self.client.receiver(self.queue, options=Copy()).drain(), [0, 1, 2, 3]
        )
        self.assertEqual(
            self.client.receiver(
                self.queue, options=[Copy(), Selector("n = 2")]
            ).drain(),
            [2],
        )
        self.assert_holds(self.queue, [0, 1, 2, 3])


class TopicTest(BrokerCase):
    def subscribe(self):
        client = self.connect(container_id=self.name)
        return client.receiver(self.topic, name="news", options=DurableSubscription())

    def test_topic_capability_makes_a_bare_address_a_topic(self):
        as_topic = Configure(lambda link: link.source.capabilities.put_symbol("topic"))
        bare = self.client.receiver(
            self.topic.removeprefix("topic://"), options=as_topic
        )
        prefixed = self.client.receiver(self.topic)
        self.send(self.topic, "a")
        self.assertEqual((bare.drain(), prefixed.drain()), (["a"], ["a"]))

    def test_no_local_leaves_out_its_own_connection(self):
        subscriber = self.client.receiver(self.topic, options=NO_LOCAL)
        self.send(self.topic, "local")
        self.connect().sender(self.topic).send("remote")
        self.assertEqual(subscriber.drain(), ["remote"])

    def test_durable_subscription_outlives_a_detach(self):
        subscriber = self.subscribe()
        subscriber.detach()
        subscriber.client.close()
        self.send(self.topic, "a", "b")
        self.assertEqual(self.subscribe().drain(), ["a", "b"])

    def test_durable_subscription_outlives_its_connection(self):
        self.subscribe().client.close()
        self.send(self.topic, "a")
        self.assertEqual(self.subscribe().drain(), ["a"])

    def test_closing_the_link_ends_a_durable_subscription(self):
        subscriber = self.subscribe()
        self.send(self.topic, "before")
        subscriber.close()
        subscriber.client.close()
        self.send(self.topic, "after")
        self.assertEqual(self.subscribe().drain(), [])

    def test_durable_subscription_in_use_refuses_a_second_consumer(self):
        subscriber = self.subscribe()
        with self.assertRaises(Refused):
            self.subscribe()
        self.send(self.topic, "a")
        self.assertEqual(subscriber.drain(), ["a"])


class DynamicNodeTest(BrokerCase):
    def test_reply_reaches_the_requester_at_its_dynamic_address(self):
        replies = self.client.receiver(None, dynamic=True)
        self.send(self.queue, "ping", reply_to=replies.link.remote_source.address)

        server = self.connect()
        request = server.receiver(self.queue).take().message
        server.sender(request.reply_to).send("by a link")
        server.sender(None).send("by the relay", address=request.reply_to)
        self.assertEqual(replies.drain(), ["by a link", "by the relay"])

    def test_each_dynamic_node_has_its_own_address(self):
        first, second = (self.client.receiver(None, dynamic=True) for _ in range(2))
        self.send(first.link.remote_source.address, "a")
        self.assertEqual((first.drain(), second.drain()), (["a"], []))

    def test_another_connection_may_not_read_a_dynamic_node(self):
        address = self.client.receiver(None, dynamic=True).link.remote_source.address
        with self.assertRaises(Refused):
            self.connect().receiver(address)

    def test_dynamic_node_goes_with_its_link(self):
        replies = self.client.receiver(None, dynamic=True)
        address = replies.link.remote_source.address
        replies.close()
        with self.assertRaises(Refused) as refusal:
            self.client.sender(address)
        self.assertEqual(refusal.exception.condition.name, "amqp:not-found")
