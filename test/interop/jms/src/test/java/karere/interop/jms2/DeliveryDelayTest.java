package karere.interop.jms2;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import jakarta.jms.Destination;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import karere.interop.JmsCase;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DeliveryDelayTest extends JmsCase {
  private static final long AN_HOUR_MS = 3_600_000;

  private static Message sendDelayed(Session sender, Destination destination, String text, long delayMs)
      throws JMSException {
    MessageProducer producer = sender.createProducer(destination);
    producer.setDeliveryDelay(delayMs);
    Message message = sender.createTextMessage(text);
    producer.send(message);
    return message;
  }

  private static void assertArrivesOnTime(MessageConsumer consumer, Message sent) throws JMSException {
    Message received = assertDelivery(consumer, text(sent), 1);
    long earlyMs = sent.getJMSDeliveryTime() - System.currentTimeMillis();
    assertTrue(earlyMs <= 0, "It arrived " + earlyMs + " ms early");
    assertEquals(sent.getJMSDeliveryTime(), received.getJMSDeliveryTime());
  }

  @ParameterizedTest
  @ValueSource(strings = {"queue", "topic"})
  void messageWaitsForItsTimeAndHoldsUpNoOther(String kind) throws JMSException {
    Destination destination = kind.equals("queue") ? queue : topic;
    MessageConsumer consumer = session.createConsumer(destination);
    sendDelayed(session, destination, "much later", AN_HOUR_MS);
    assertReceivesOnly(consumer, destination);

    assertArrivesOnTime(consumer, sendDelayed(session, destination, "soon", 500));
    assertNothingWaits(consumer);
  }

  @Test
  void commitDoesNotCutTheDelayShort() throws JMSException {
    MessageConsumer consumer = session.createConsumer(queue);
    Session transacted = transactedSession(connection);
    Message sent = sendDelayed(transacted, queue, "soon", 500);
    transacted.commit();

    assertArrivesOnTime(consumer, sent);
  }

  @Test
  void resentMessageWaitsForItsNewDelay() throws JMSException {
    MessageConsumer consumer = session.createConsumer(queue);
    sendDelayed(session, queue, "again", 100);
    Message message = receive(consumer);
    MessageProducer producer = session.createProducer(queue);
    producer.setDeliveryDelay(500);
    producer.send(message);

    assertArrivesOnTime(consumer, message);
  }

  @Test
  void browserDoesNotShowAMessageBeforeItsTime() throws JMSException {
    sendDelayed(session, queue, "much later", AN_HOUR_MS);
    assertFalse(session.createBrowser(queue).getEnumeration().hasMoreElements());
  }
}
