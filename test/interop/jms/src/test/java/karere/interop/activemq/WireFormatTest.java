package karere.interop.activemq;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import jakarta.jms.BytesMessage;
import jakarta.jms.Connection;
import jakarta.jms.Destination;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.JMSException;
import jakarta.jms.MapMessage;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.ObjectMessage;
import jakarta.jms.Session;
import jakarta.jms.StreamMessage;
import jakarta.jms.TextMessage;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import karere.interop.Samples;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class WireFormatTest extends ActiveMqCase {
  private static final String TEXT = "tēnā koe \0 你好 🐦 ".repeat(50);
  private static final byte[] BYTES = "bytes\0".repeat(20_000).getBytes(StandardCharsets.UTF_8);

  private void sendEachBody(Session sender) throws JMSException {
    TextMessage text = sender.createTextMessage(TEXT);
    text.setJMSReplyTo(topic);
    text.setJMSCorrelationID("kākā 🦜");
    BytesMessage bytes = sender.createBytesMessage();
    bytes.writeBytes(BYTES);
    MapMessage map = sender.createMapMessage();
    StreamMessage stream = sender.createStreamMessage();
    for (Map.Entry<String, Object> entry : Samples.PRIMITIVES.entrySet()) {
      text.setObjectProperty(entry.getKey(), entry.getValue());
      map.setObject(entry.getKey(), entry.getValue());
      stream.writeObject(entry.getValue());
    }
    MessageProducer producer = sender.createProducer(queue);
    for (Message message : List.of(text, bytes, map, stream, sender.createObjectMessage(TEXT))) {
      producer.send(message);
    }
  }

  private void assertEachBody(Session receiver) throws JMSException {
    MessageConsumer consumer = receiver.createConsumer(queue);
    Message text = assertReceives(consumer, TEXT);
    assertEquals(topic, text.getJMSReplyTo());
    assertEquals("kākā 🦜", text.getJMSCorrelationID());
    BytesMessage bytes = (BytesMessage) receive(consumer);
    byte[] body = new byte[(int) bytes.getBodyLength()];
    bytes.readBytes(body);
    assertArrayEquals(BYTES, body);
    MapMessage map = (MapMessage) receive(consumer);
    StreamMessage stream = (StreamMessage) receive(consumer);
    for (Map.Entry<String, Object> entry : Samples.PRIMITIVES.entrySet()) {
      assertEquals(entry.getValue(), text.getObjectProperty(entry.getKey()));
      assertEquals(entry.getValue(), map.getObject(entry.getKey()));
      assertEquals(entry.getValue(), stream.readObject());
    }
    assertEquals(TEXT, ((ObjectMessage) receive(consumer)).getObject());
    consumer.close();
  }

  @ParameterizedTest
  @ValueSource(strings = {
    "wireFormat.tightEncodingEnabled=false",
    "wireFormat.cacheEnabled=false",
    "wireFormat.tightEncodingEnabled=false&wireFormat.cacheEnabled=false",
    "wireFormat.sizePrefixDisabled=true",
    "wireFormat.sizePrefixDisabled=true&wireFormat.tightEncodingEnabled=false",
    "wireFormat.stackTraceEnabled=false",
    "wireFormat.version=9",
    "wireFormat.version=9&wireFormat.tightEncodingEnabled=false",
    "wireFormat.version=10",
    "wireFormat.version=11",
    "wireFormat.version=12",
    "jms.useCompression=true",
  })
  void bodiesAndErrorsCrossToAndFromTheDefaultEncoding(String options) throws JMSException {
    Session special = newSession(connectWith(options));
    sendEachBody(special);
    assertEachBody(session);
    sendEachBody(session);
    assertEachBody(special);

    Session named = newSession(connectWith(options + "&jms.clientID=" + name));
    JMSException refusal = assertThrows(JMSException.class, () -> named.unsubscribe("unknown"));
    // Below version 12 a Jakarta client does not rename a javax exception, and gives its class as text.
    assertTrue(refusal.toString().contains("InvalidDestinationException"), refusal.toString());
    assertHolds(queue);
  }

  @Test
  void marshalCacheWrapsInBothDirections() throws JMSException {
    // The client keeps 100 slots free, and spins if there are fewer.
    Connection small = connectWith("wireFormat.cacheSize=128");
    MessageConsumer subscriber = newSession(small).createConsumer(session.createTopic(name + ".*"));
    Session sender = transactedSession(small);
    MessageProducer producer = sender.createProducer(null);
    for (int number = 0; number < 600; number++) {
      producer.send(session.createTopic(name + "." + number % 200), sender.createTextMessage("a"));
    }
    sender.commit();

    Map<Destination, Integer> counts = new HashMap<>();
    for (int number = 0; number < 600; number++) {
      counts.merge(receive(subscriber).getJMSDestination(), 1, Integer::sum);
    }
    for (int number = 0; number < 200; number++) {
      assertEquals(3, counts.get(session.createTopic(name + "." + number)));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"wireFormat.sizePrefixDisabled=true", "jms.useCompression=true"})
  void textOf20MbArrivesUnchanged(String options) throws JMSException {
    String text = "twenty bytes: 🐦".repeat(1_000_000);
    Session special = newSession(connectWith(options));
    send(special, queue, text);
    assertTrue(text.equals(text(receive(special.createConsumer(queue)))), "The text has changed");
  }

  @Test
  void keepAlivesHoldASilentConnectionOpen() throws JMSException {
    Session silent = newSession(connectWith(
        "wireFormat.maxInactivityDuration=4000"));
    MessageConsumer consumer = silent.createConsumer(queue);
    // Either end gives up within two periods, and then this throws.
    assertNull(consumer.receive(8_500));
    assertReceivesOnly(consumer, queue);
  }
}
