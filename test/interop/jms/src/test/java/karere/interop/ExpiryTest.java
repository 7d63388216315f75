package karere.interop;

import static org.junit.jupiter.api.Assertions.assertEquals;

import jakarta.jms.DeliveryMode;
import jakarta.jms.Destination;
import jakarta.jms.Message;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import org.junit.jupiter.api.Test;

class ExpiryTest extends JmsCase {
  /** Returns once the message has expired. Only the clock can tell: no consumer may be there to see it. */
  private Message sendAndOutlive(Destination destination, int deliveryMode) throws Exception {
    Message sent = session.createTextMessage("expired");
    session.createProducer(destination).send(sent, deliveryMode, Message.DEFAULT_PRIORITY, 200);
    // The broker has the message above once it has confirmed this one.
    send(destination, "lasting");
    Thread.sleep(250);
    return sent;
  }

  @Test
  void expiredPersistentMessageBecomesADeadLetterThatNeverExpires() throws Exception {
    Message sent = sendAndOutlive(queue, DeliveryMode.PERSISTENT);

    assertHolds(queue, "lasting");
    Message dead = deadLetterOf(sent);
    assertEquals("expired", text(dead));
    assertEquals(0, dead.getJMSExpiration());
    DeadLetters.assertExplained(dead, "expired", queue);
  }

  @Test
  void expiredNonPersistentMessageIsDropped() throws Exception {
    Queue source = session.createQueue("own-dlq." + name);
    sendAndOutlive(source, DeliveryMode.NON_PERSISTENT);

    assertHolds(source, "lasting");
    assertHolds(session.createQueue("DLQ." + source.getQueueName()));
  }

  @Test
  void durableSubscriberMissesWhatExpiredWhileItWasAway() throws Exception {
    Session subscriber = newSession(connectAs(name));
    subscriber.createDurableSubscriber(topic, "news").close();
    sendAndOutlive(topic, DeliveryMode.PERSISTENT);

    assertReceivesOnly(subscriber.createDurableSubscriber(topic, "news"), topic, "lasting");
  }
}
