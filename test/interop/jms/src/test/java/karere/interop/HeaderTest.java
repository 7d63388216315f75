package karere.interop;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;

import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import java.util.Enumeration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class HeaderTest extends JmsCase {
  @Test
  void propertiesKeepTheirTypes() throws JMSException {
    Message sent = session.createMessage();
    for (Map.Entry<String, Object> entry : Samples.PRIMITIVES.entrySet()) {
      sent.setObjectProperty(entry.getKey(), entry.getValue());
    }
    send(queue, sent);

    Message received = receive(session.createConsumer(queue));
    Map<String, Object> properties = new HashMap<>();
    for (Enumeration<?> names = received.getPropertyNames(); names.hasMoreElements(); ) {
      String property = (String) names.nextElement();
      if (!property.startsWith("JMS")) {
        properties.put(property, received.getObjectProperty(property));
      }
    }
    assertEquals(Samples.PRIMITIVES, properties);
  }

  @ParameterizedTest
  @ValueSource(ints = {DeliveryMode.NON_PERSISTENT, DeliveryMode.PERSISTENT})
  void headersArriveAsSent(int deliveryMode) throws JMSException {
    Message sent = session.createTextMessage("headers");
    sent.setJMSCorrelationID("order-17");
    sent.setJMSType("invoice");
    sent.setJMSReplyTo(topic);
    sent.setStringProperty("JMSXGroupID", "group");
    sent.setIntProperty("JMSXGroupSeq", 3);
    session.createProducer(queue).send(sent, deliveryMode, 7, 3_600_000);

    Message received = assertDelivery(session.createConsumer(queue), "headers", 1);
    assertEquals(sent.getJMSMessageID(), received.getJMSMessageID());
    assertEquals(sent.getJMSTimestamp(), received.getJMSTimestamp());
    assertEquals(sent.getJMSExpiration(), received.getJMSExpiration());
    assertEquals(deliveryMode, received.getJMSDeliveryMode());
    assertEquals(7, received.getJMSPriority());
    assertEquals(queue, received.getJMSDestination());
    assertEquals(topic, received.getJMSReplyTo());
    assertEquals("order-17", received.getJMSCorrelationID());
    assertEquals("invoice", received.getJMSType());
    assertEquals("group", received.getStringProperty("JMSXGroupID"));
    assertEquals(3, received.getIntProperty("JMSXGroupSeq"));
  }

  @Test
  void unsetHeadersKeepTheirDefaults() throws JMSException {
    send(queue, "bare");

    Message received = receive(session.createConsumer(queue));
    assertEquals(Message.DEFAULT_PRIORITY, received.getJMSPriority());
    assertEquals(0, received.getJMSExpiration());
    assertNull(received.getJMSReplyTo());
    assertNull(received.getJMSCorrelationID());
    assertNull(received.getJMSType());
  }

  @Test
  void correlationIdMayBeBytes() throws JMSException {
    Message sent = session.createMessage();
    sent.setJMSCorrelationIDAsBytes(new byte[] {1, 2, 3});
    send(queue, sent);

    assertArrayEquals(new byte[] {1, 2, 3}, receive(session.createConsumer(queue)).getJMSCorrelationIDAsBytes());
  }

  @Test
  void messagesWithoutIdOrTimestampAreNotTakenForDuplicates() throws JMSException {
    MessageProducer producer = session.createProducer(queue);
    producer.setDisableMessageID(true);
    producer.setDisableMessageTimestamp(true);
    producer.send(session.createTextMessage("same"));
    producer.send(session.createTextMessage("same"));

    assertHolds(queue, "same", "same");
  }

  @Test
  void higherPriorityComesFirstAndEqualPriorityKeepsItsOrder() throws JMSException {
    MessageProducer producer = session.createProducer(queue);
    for (String round : List.of("a", "b")) {
      for (int priority : new int[] {4, 0, 9, 2, 7, 5, 1, 8, 3, 6}) {
        producer.send(session.createTextMessage(priority + round), DeliveryMode.PERSISTENT, priority, 0);
      }
    }

    MessageConsumer consumer = session.createConsumer(queue);
    for (int priority = 9; priority >= 0; priority--) {
      assertReceives(consumer, priority + "a", priority + "b");
    }
  }
}
