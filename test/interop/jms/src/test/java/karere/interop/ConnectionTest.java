package karere.interop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;

import jakarta.jms.Connection;
import jakarta.jms.InvalidClientIDException;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

class ConnectionTest extends JmsCase {
  @Test
  void anyCredentialsPassWhileThereAreNoUsers() throws JMSException {
    send(newSession(closedAfterwards(Provider.factory().createConnection("anyone", "anything"))), queue, "a");
    assertHolds(queue, "a");
  }

  @Test
  void clientIdInUseIsRefusedAndItsHolderGoesOn() throws JMSException {
    Connection holder = connectAs(name);
    assertThrows(InvalidClientIDException.class, () -> connectAs(name));
    // A refused connection must not free the id as it goes.
    assertThrows(InvalidClientIDException.class, () -> connectAs(name));

    assertReceivesOnly(newSession(holder).createConsumer(queue), queue);
  }

  @Test
  void clientIdIsFreeOnceCloseReturns() throws JMSException {
    for (int round = 0; round < 20; round++) {
      Connection holder = connectAs(name);
      assertReceivesOnly(newSession(holder).createConsumer(queue), queue);
      holder.close();
    }
  }

  @Test
  void newConnectionSendsButReceivesOnlyOnceStarted() throws JMSException {
    Connection stopped = closedAfterwards(Provider.factory().createConnection());
    Session waiting = newSession(stopped);
    MessageConsumer consumer = waiting.createConsumer(queue);
    send(waiting, queue, "a");
    assertNothingWaits(consumer);

    stopped.start();
    assertDelivery(consumer, "a", 1);
  }

  @Test
  void stopPausesAListenerAndStartResumesItInOrder() throws Exception {
    Connection pausing = connect();
    BlockingQueue<Message> arrivals = new LinkedBlockingQueue<>();
    newSession(pausing).createConsumer(topic).setMessageListener(arrivals::add);
    MessageConsumer witness = session.createConsumer(topic);
    send(topic, "a");
    assertEquals("a", text(take(arrivals)));

    pausing.stop();
    send(topic, "b", "c");
    assertReceives(witness, "a", "b", "c");
    assertNull(arrivals.peek());

    pausing.start();
    for (String expected : List.of("b", "c")) {
      Message message = take(arrivals);
      assertEquals(expected, text(message));
      assertFalse(message.getJMSRedelivered());
    }
  }

  @Test
  void listenerGetsABacklogInOrder() throws Exception {
    fill(queue, numbers(0, 2_500));
    BlockingQueue<Message> arrivals = new LinkedBlockingQueue<>();
    session.createConsumer(queue).setMessageListener(arrivals::add);

    for (String expected : numbers(0, 2_500)) {
      assertEquals(expected, text(take(arrivals)));
    }
  }

  @Test
  void listenerThatThrowsGetsTheMessageAgain() throws Exception {
    send(queue, "a");
    BlockingQueue<Message> arrivals = new LinkedBlockingQueue<>();
    AtomicBoolean failed = new AtomicBoolean();
    session.createConsumer(queue).setMessageListener(message -> {
      if (!failed.getAndSet(true)) {
        throw new RuntimeException("The first attempt fails");
      }
      arrivals.add(message);
    });

    assertEquals("a", text(take(arrivals)));
  }
}
