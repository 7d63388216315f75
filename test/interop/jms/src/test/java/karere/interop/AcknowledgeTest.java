package karere.interop;

import jakarta.jms.Connection;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AcknowledgeTest extends JmsCase {
  private Connection receiver;

  @BeforeEach
  void connectReceiver() throws JMSException {
    receiver = connectWithPrefetch(10);
  }

  private Session clientSession() throws JMSException {
    return receiver.createSession(false, Session.CLIENT_ACKNOWLEDGE);
  }

  /** Of the messages 0 to 9, asserts that only the first comes back as a redelivery. */
  private void assertOnlyTheFirstIsFlagged() throws JMSException {
    MessageConsumer consumer = session.createConsumer(queue);
    assertDelivery(consumer, "0", 2);
    for (String text : numbers(1, 10)) {
      assertDelivery(consumer, text, 1);
    }
    assertReceivesOnly(consumer, queue);
  }

  @ParameterizedTest
  @ValueSource(ints = {Session.AUTO_ACKNOWLEDGE, Session.DUPS_OK_ACKNOWLEDGE})
  void automaticModesConsumeWhatWasReceivedAndNoMore(int mode) throws JMSException {
    send(queue, "a", "b", "c");
    assertReceives(receiver.createSession(false, mode).createConsumer(queue), "a", "b");
    receiver.close();

    assertHolds(queue, "c");
  }

  @Test
  void clientAcknowledgeCoversAllThatTheSessionHasReceived() throws JMSException {
    Queue other = session.createQueue(name + ".other");
    send(queue, "a", "b", "c");
    send(other, "x");
    Session client = clientSession();
    MessageConsumer consumer = client.createConsumer(queue);
    assertReceives(client.createConsumer(other), "x");
    assertReceives(consumer, "a", "b").acknowledge();
    assertReceives(consumer, "c");
    receiver.close();

    assertHolds(queue, "c");
    assertHolds(other);
  }

  @Test
  void clientAcknowledgeWorksAfterTheConsumerHasClosed() throws JMSException {
    send(queue, "a", "b");
    MessageConsumer consumer = clientSession().createConsumer(queue);
    Message first = assertReceives(consumer, "a");
    consumer.close();
    first.acknowledge();
    receiver.close();

    assertHolds(queue, "b");
  }

  @Test
  void unacknowledgedMessagesMayOutnumberThePrefetch() throws JMSException {
    fill(queue, numbers(0, 3_000));
    assertReceives(clientSession().createConsumer(queue), numbers(0, 3_000)).acknowledge();
    receiver.close();

    assertHolds(queue);
  }

  @Test
  void recoverRedeliversFromTheFirstUnacknowledgedMessage() throws JMSException {
    send(queue, "a", "b", "c", "d");
    Session client = clientSession();
    MessageConsumer consumer = client.createConsumer(queue);
    assertReceives(consumer, "a").acknowledge();
    assertReceives(consumer, "b", "c");
    client.recover();

    assertDelivery(consumer, "b", 2);
    assertDelivery(consumer, "c", 2);
    assertDelivery(consumer, "d", 1).acknowledge();
    receiver.close();
    assertHolds(queue);
  }

  @Test
  void closingAConsumerReturnsItsPrefetchUnflagged() throws JMSException {
    fill(queue, numbers(0, 10));
    MessageConsumer first = newSession(receiver).createConsumer(queue);
    assertReceives(first, "0");
    first.close();

    MessageConsumer second = session.createConsumer(queue);
    for (String text : numbers(1, 10)) {
      assertDelivery(second, text, 1);
    }
  }

  @Test
  void closingAConsumerAndThenItsSessionFlagsOnlyWhatWasSeen() throws JMSException {
    fill(queue, numbers(0, 10));
    Session client = clientSession();
    MessageConsumer consumer = client.createConsumer(queue);
    assertReceives(consumer, "0");
    consumer.close();
    client.close();

    assertOnlyTheFirstIsFlagged();
  }

  @ParameterizedTest
  @ValueSource(ints = {Session.CLIENT_ACKNOWLEDGE, Session.SESSION_TRANSACTED})
  void closingASessionFlagsOnlyWhatWasSeen(int mode) throws JMSException {
    fill(queue, numbers(0, 10));
    Session closing = receiver.createSession(mode == Session.SESSION_TRANSACTED, mode);
    assertReceives(closing.createConsumer(queue), "0");
    closing.close();

    assertOnlyTheFirstIsFlagged();
  }

  @ParameterizedTest
  @ValueSource(ints = {Session.CLIENT_ACKNOWLEDGE, Session.SESSION_TRANSACTED})
  void closingAConnectionFlagsOnlyWhatWasSeen(int mode) throws JMSException {
    fill(queue, numbers(0, 10));
    assertReceives(receiver.createSession(mode == Session.SESSION_TRANSACTED, mode).createConsumer(queue), "0");
    receiver.close();

    assertOnlyTheFirstIsFlagged();
  }

  @Test
  void beingPrefetchedDoesNotUseUpAMessagesAttempts() throws JMSException {
    fill(queue, numbers(0, 20));
    for (String text : numbers(0, 20)) {
      Session brief = newSession(receiver);
      assertDelivery(brief.createConsumer(queue), text, 1);
      brief.close();
    }
  }
}
