import multiprocessing
import os

from proton import Condition, Delivery, Link, Message
from proton.reactor import AtLeastOnce, AtMostOnce, Selector
from support import BrokerCase, Configure

SETTLE_SECOND = Configure(
    lambda link: setattr(link, "rcv_settle_mode", Link.RCV_SECOND)
)


def modify(arrival, failed=False, undeliverable=False):
    arrival.delivery.local.failed = failed
    arrival.delivery.local.undeliverable = undeliverable
    arrival.settle(Delivery.MODIFIED)


class OutcomeTest(BrokerCase):
    def setUp(self):
        super().setUp()
        self.send(self.queue, "a", "b", "c", properties={"case": self.name})
        self.receiver = self.client.receiver(self.queue)

    def take(self, body, failures):
        # Lets the last outcome reach the broker before the new credit does.
        self.client.round_trip()
        arrival = self.receiver.take()
        self.assertEqual(
            (arrival.message.body, arrival.message.delivery_count), (body, failures)
        )
        return arrival

    def dead_letters(self):
        return self.client.receiver(
            "ActiveMQ.DLQ", options=Selector(f"case = '{self.name}'")
        )

    def test_accepted_is_consumed(self):
        self.take("a", 0).settle(Delivery.ACCEPTED)
        self.receiver.close()
        self.assert_holds(self.queue, ["b", "c"])

    def test_released_comes_back_first_and_is_never_counted(self):
        for _ in range(10):
            self.take("a", 0).settle(Delivery.RELEASED)

    def test_modified_without_failure_is_not_counted(self):
        modify(self.take("a", 0))
        self.take("a", 0)

    def test_failed_is_counted_and_dead_lettered_after_six_redeliveries(self):
        for failures in range(7):
            modify(self.take("a", failures), failed=True)
        self.take("b", 0)
        self.assertEqual(self.dead_letters().take().message.body, "a")

    def test_undeliverable_here_is_dead_lettered_at_once(self):
        modify(self.take("a", 0), failed=True, undeliverable=True)
        self.take("b", 0)
        self.assertEqual(self.dead_letters().take().message.body, "a")

    def test_rejected_is_dead_lettered_at_once_with_cause_and_origin(self):
        arrival = self.take("a", 0)
        arrival.delivery.local.condition = Condition("app:invalid", "no such customer")
        arrival.settle(Delivery.REJECTED)
        self.take("b", 0)

        dead = self.dead_letters().take().message
        self.assertEqual(dead.body, "a")
        self.assertIn("no such customer", dead.properties["dlqDeliveryFailureCause"])
        self.assertIn(self.queue, dead.properties["originalDestination"])

    def test_rejected_dead_letter_stays_for_another_consumer(self):
        self.take("a", 0).settle(Delivery.REJECTED)
        first = self.dead_letters()
        first.take().settle(Delivery.REJECTED)
        self.client.round_trip()

        self.assertEqual(first.drain(), [])
        self.assertEqual(self.dead_letters().drain(), ["a"])

    def test_different_outcomes_in_one_write_each_apply(self):
        first, second, third = self.take("a", 0), self.take("b", 0), self.take("c", 0)
        first.settle(Delivery.ACCEPTED)
        second.settle(Delivery.RELEASED)
        third.settle(Delivery.REJECTED)
        self.receiver.close()

        self.assert_holds(self.queue, ["b"])
        self.assertEqual(self.dead_letters().take().message.body, "c")

    def test_lost_connection_flags_its_unsettled_messages(self):
        def take_all_and_crash():
            receiver = self.connect().receiver(self.queue)
            for _ in "abc":
                receiver.take()
            os._exit(0)

        crashing = multiprocessing.get_context("fork").Process(
            target=take_all_and_crash
        )
        crashing.start()
        crashing.join()

        for body in "abc":
            self.take(body, 1)


class SettleModeTest(BrokerCase):
    def test_unsettled_send_is_accepted_and_settled(self):
        sender = self.client.sender(self.queue, options=AtLeastOnce())
        delivery = sender.link.send(Message("a", durable=True))
        self.assertEqual(sender.outcome(delivery), Delivery.ACCEPTED)
        self.assertTrue(delivery.settled)

    def test_presettled_sends_outlast_the_first_credit_and_keep_their_order(self):
        sender = self.client.sender(self.queue, options=AtMostOnce())
        bodies = list(range(5_000))
        for body in bodies:
            sender.link.send(Message(body))
        self.client.wait(lambda: not sender.link.queued)

        receiver = self.client.receiver(self.queue, options=AtMostOnce())
        receiver.link.flow(len(bodies))
        self.assertEqual([receiver.take().message.body for _ in bodies], bodies)

    def test_mixed_link_takes_both_kinds_in_order(self):
        sender = self.client.sender(self.queue)
        sender.send("a")
        sender.link.send(Message("b", durable=True)).settle()
        sender.send("c")
        self.assert_holds(self.queue, ["a", "b", "c"])

    def test_sender_that_asks_to_settle_first_gets_its_outcomes(self):
        self.client.sender(self.queue, options=SETTLE_SECOND).send("a", "b")
        self.assert_holds(self.queue, ["a", "b"])

    def test_presettled_delivery_is_consumed_without_an_outcome(self):
        self.send(self.queue, "a", "b")
        receiver = self.client.receiver(self.queue, options=AtMostOnce())
        self.assertEqual(receiver.link.remote_snd_settle_mode, Link.SND_SETTLED)
        self.assertTrue(receiver.take().delivery.settled)
        receiver.close()
        self.assert_holds(self.queue, ["b"])

    def test_unsettled_delivery_returns_when_its_link_closes(self):
        self.send(self.queue, "a", "b")
        receiver = self.client.receiver(self.queue, options=AtLeastOnce())
        self.assertFalse(receiver.take().delivery.settled)
        receiver.close()
        self.assert_holds(self.queue, ["a", "b"])

    def test_broker_settles_first_for_a_receiver_that_settles_second(self):
        self.send(self.queue, "a", "b")
        receiver = self.client.receiver(self.queue, options=SETTLE_SECOND)
        delivery = receiver.take().delivery
        delivery.update(Delivery.ACCEPTED)
        self.client.wait(lambda: delivery.settled, msg="the broker settles")
        delivery.settle()
        receiver.close()
        self.assert_holds(self.queue, ["b"])
