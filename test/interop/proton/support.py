"""Blocking links that do nothing by themselves: each case gives credit and settles by hand."""

import os
import unittest
import uuid
from collections import deque
from typing import NamedTuple

from proton import Delivery, Endpoint, Handler, Message
from proton.reactor import Container, LinkOption
from proton.utils import BlockingConnection

# Only ends a hang: no case that passes waits this long.
WAIT_SECONDS = 20


class Arrival(NamedTuple):
    payload: bytes
    delivery: Delivery

    @property
    def message(self):
        message = Message()
        message.decode(self.payload)
        return message

    def settle(self, outcome=Delivery.ACCEPTED):
        self.delivery.update(outcome)
        self.delivery.settle()


class Configure(LinkOption):
    """Calls a function on a link before it is attached."""

    def __init__(self, function):
        self.apply = function


class Refused(Exception):
    """The broker closed a link with this error condition."""

    def __init__(self, condition):
        super().__init__(condition)
        self.condition = condition


class Link(Handler):
    def __init__(self, client, create, address, **options):
        self.client = client
        self.link = create(client.conn, address, handler=self, **options)
        # A refusal is an attach and then a detach, so the attach alone proves nothing.
        self.client.wait(
            lambda: not self.link.state & Endpoint.REMOTE_UNINIT, msg="attach"
        )
        self.client.round_trip()
        if self.is_closed():
            self.link.close()
            raise Refused(self.link.remote_condition)

    def is_closed(self):
        return bool(self.link.state & Endpoint.REMOTE_CLOSED)

    def close(self):
        self.link.close()
        self.client.wait(self.is_closed, msg="close a link")


class Sender(Link):
    def start(self, payload):
        """Begins a delivery with these bytes and leaves it open for more."""
        delivery = self.link.delivery(self.link.delivery_tag())
        self.link.stream(payload)
        return delivery

    def outcome(self, delivery):
        self.client.wait(lambda: delivery.remote_state, msg="outcome of a send")
        return delivery.remote_state

    def send_bytes(self, payload):
        delivery = self.start(payload)
        self.link.advance()
        outcome = self.outcome(delivery)
        if outcome != Delivery.ACCEPTED:
            raise AssertionError(f"The send was {outcome}: {delivery.remote.condition}")
        delivery.settle()

    def send(self, *bodies, **fields):
        for body in bodies:
            self.send_bytes(Message(body, durable=True, **fields).encode())


class Receiver(Link):
    def __init__(self, *args, **options):
        self.arrivals = deque()
        self.detached = False
        super().__init__(*args, **options)

    def on_delivery(self, event):
        delivery = event.delivery
        if delivery.readable and not delivery.partial:
            self.arrivals.append(Arrival(self.link.recv(delivery.pending), delivery))
            self.link.advance()

    def on_link_remote_detach(self, _event):
        self.detached = True

    def take(self):
        """Waits for the next message, with credit for that one alone."""
        if not self.arrivals and not self.link.credit:
            self.link.flow(1)
        self.client.wait(lambda: self.arrivals, msg="a message")
        return self.arrivals.popleft()

    def drain(self, credit=100):
        """Accepts all that the broker has for this link now, and gives the bodies."""
        self.link.drain(credit)
        self.client.wait(lambda: not self.link.credit, msg="drain")
        bodies = [arrival.message.body for arrival in self.arrivals]
        while self.arrivals:
            self.arrivals.popleft().settle()
        return bodies

    def detach(self):
        self.link.detach()
        self.client.wait(lambda: self.detached, msg="detach without closing")


class Client(BlockingConnection):
    def sender(self, address, **options):
        options.setdefault("name", uuid.uuid4().hex)
        return Sender(self, self.container.create_sender, address, **options)

    def receiver(self, address, **options):
        options.setdefault("name", uuid.uuid4().hex)
        return Receiver(self, self.container.create_receiver, address, **options)

    def round_trip(self):
        """Returns once the broker has read all that this client has written."""
        session = self.conn.session()
        session.open()
        self.wait(lambda: session.state & Endpoint.REMOTE_ACTIVE, msg="begin")
        # Proton writes a begin before pending transfers and dispositions, but an end after them.
        session.close()
        self.wait(lambda: session.state & Endpoint.REMOTE_CLOSED, msg="end")


class BrokerCase(unittest.TestCase):
    """Gives each case a connection, and a queue and a topic that no other case uses."""

    def setUp(self):
        self.name = f"t{uuid.uuid4().hex}"
        self.queue = f"{self.name}.queue"
        self.topic = f"topic://{self.name}.topic"
        self.client = self.connect()

    def connect(self, url=None, container_id=None, **options):
        container = Container()
        if container_id:
            container.container_id = container_id
        client = Client(
            url or os.environ["AMQP_URL"], WAIT_SECONDS, container, **options
        )
        self.addCleanup(client.close)
        return client

    def send(self, address, *bodies, **fields):
        sender = self.client.sender(address)
        sender.send(*bodies, **fields)
        sender.close()

    def assert_holds(self, address, bodies):
        """Empties a queue and asserts what it held."""
        receiver = self.client.receiver(address)
        self.assertEqual(receiver.drain(), bodies)
        receiver.close()
