from proton import Message
from support import BrokerCase


class CreditTest(BrokerCase):
    def test_no_more_is_sent_than_there_is_credit_for(self):
        self.send(self.queue, "a", "b", "c")
        receiver = self.client.receiver(self.queue)
        receiver.link.flow(2)
        self.client.wait(lambda: len(receiver.arrivals) == 2)
        self.assert_holds(self.queue, ["c"])

    def test_drain_of_an_empty_queue_uses_up_the_credit(self):
        receiver = self.client.receiver(self.queue)
        self.assertEqual(receiver.drain(10), [])
        self.send(self.queue, "a")
        self.assert_holds(self.queue, ["a"])

    def test_drain_gives_what_there_is_up_to_the_credit(self):
        self.send(self.queue, "a", "b", "c")
        receiver = self.client.receiver(self.queue)
        self.assertEqual(receiver.drain(2), ["a", "b"])
        self.assertEqual(receiver.drain(2), ["c"])

    def test_credit_after_a_drain_waits_for_a_message(self):
        receiver = self.client.receiver(self.queue)
        receiver.drain()
        receiver.link.flow(1)
        self.send(self.queue, "a")
        self.assertEqual(receiver.take().message.body, "a")

    def test_consumers_with_equal_credit_get_equal_shares(self):
        receivers = [self.client.receiver(self.queue) for _ in range(2)]
        for receiver in receivers:
            receiver.link.flow(100)
        self.send(self.queue, *range(10))

        shares = [receiver.drain(0) for receiver in receivers]
        self.assertEqual([len(share) for share in shares], [5, 5])
        self.assertEqual(sorted(shares[0] + shares[1]), list(range(10)))

    def test_one_unsettled_delivery_does_not_stall_its_session(self):
        sender = self.client.sender(self.queue)
        for number in range(3_000):
            sender.link.send(Message(number))
        receiver = self.client.receiver(self.queue)
        receiver.link.flow(3_000)
        receiver.take()
        for _ in range(1, 3_000):
            receiver.take().settle()
        receiver.close()

        self.assert_holds(self.queue, [0])
