from proton import Delivery, Message
from proton.handlers import TransactionHandler
from support import BrokerCase


class Transaction(TransactionHandler):
    """Proton's transaction, with calls that wait for the coordinator."""

    def __init__(self, client, settle_before_discharge=False):
        self.client = client
        self.ending = None
        self.proton = client.container.declare_transaction(
            client.conn, self, settle_before_discharge
        )
        client.wait(lambda: self.proton.id, msg="declare")

    def send(self, sender, body):
        sender.outcome(self.proton.send(sender.link, Message(body, durable=True)))

    def finish(self, ending):
        self.client.round_trip()
        self.proton.discharge(failed=ending == "aborted")
        self.client.wait(lambda: self.ending == ending, msg=ending)

    def on_transaction_committed(self, _event):
        self.ending = "committed"

    def on_transaction_aborted(self, _event):
        self.ending = "aborted"

    def on_transaction_commit_failed(self, _event):
        self.ending = "refused"


class TransactionTest(BrokerCase):
    def test_sends_appear_at_commit(self):
        transaction = Transaction(self.client)
        sender = self.client.sender(self.queue)
        transaction.send(sender, "a")
        transaction.send(sender, "b")
        self.assert_holds(self.queue, [])

        transaction.finish("committed")
        self.assert_holds(self.queue, ["a", "b"])

    def test_one_link_serves_two_transactions_and_none(self):
        aborted, committed = Transaction(self.client), Transaction(self.client)
        sender = self.client.sender(self.queue)
        aborted.send(sender, "aborted")
        committed.send(sender, "committed")
        sender.send("outside")
        aborted.finish("aborted")
        committed.finish("committed")

        self.assert_holds(self.queue, ["outside", "committed"])

    def test_send_in_a_finished_transaction_is_rejected(self):
        transaction = Transaction(self.client)
        transaction.finish("committed")
        sender = self.client.sender(self.queue)
        delivery = transaction.proton.send(sender.link, Message("late"))

        self.assertEqual(sender.outcome(delivery), Delivery.REJECTED)
        self.assertEqual(delivery.remote.condition.name, "amqp:transaction:unknown-id")
        self.assert_holds(self.queue, [])

    def test_second_commit_is_refused(self):
        transaction = Transaction(self.client)
        transaction.finish("committed")
        transaction.finish("refused")

    def move_one(self, client, settle_before_discharge=False):
        """Accepts "a", which "b" follows, and sends "A" to another queue."""
        self.send(self.queue, "a", "b")
        transaction = Transaction(client, settle_before_discharge)
        receiver = client.receiver(self.queue)
        transaction.proton.accept(receiver.take().delivery)
        transaction.send(client.sender(f"{self.queue}.out"), "A")
        return transaction, receiver

    def assert_both_ways_of_settling(self, ending, left, moved):
        for settle_before_discharge in (False, True):
            with self.subTest(settle_before_discharge=settle_before_discharge):
                transaction, receiver = self.move_one(
                    self.client, settle_before_discharge
                )
                transaction.finish(ending)
                receiver.close()
                self.assert_holds(self.queue, left)
                self.assert_holds(f"{self.queue}.out", moved)

    def test_commit_applies_accept_and_send(self):
        self.assert_both_ways_of_settling("committed", left=["b"], moved=["A"])

    def test_abort_undoes_accept_and_send(self):
        self.assert_both_ways_of_settling("aborted", left=["a", "b"], moved=[])

    def test_abort_redelivers_on_the_same_link_once(self):
        transaction, receiver = self.move_one(self.client)
        transaction.finish("aborted")
        self.client.round_trip()

        self.assertEqual(receiver.drain(), ["a", "b"])
        receiver.close()
        self.assert_holds(self.queue, [])

    def test_closing_the_connection_aborts(self):
        worker = self.connect()
        self.move_one(worker)
        worker.close()

        self.assert_holds(self.queue, ["a", "b"])
        self.assert_holds(f"{self.queue}.out", [])
