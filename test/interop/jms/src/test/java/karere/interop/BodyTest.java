package karere.interop;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;

import jakarta.jms.BytesMessage;
import jakarta.jms.JMSException;
import jakarta.jms.MapMessage;
import jakarta.jms.Message;
import jakarta.jms.MessageEOFException;
import jakarta.jms.ObjectMessage;
import jakarta.jms.StreamMessage;
import jakarta.jms.TextMessage;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.NullAndEmptySource;
import org.junit.jupiter.params.provider.ValueSource;

class BodyTest extends JmsCase {
  private <M extends Message> M relay(Class<M> type, M sent) throws JMSException {
    send(queue, sent);
    return assertInstanceOf(type, receive(session.createConsumer(queue)));
  }

  private static byte[] randomBytes(int length) {
    byte[] bytes = new byte[length];
    new Random(length).nextBytes(bytes);
    return bytes;
  }

  @ParameterizedTest
  @NullAndEmptySource
  @ValueSource(strings = {"plain", "kia ora, tēnā koe, 你好, 🐦", "two\r\nlines"})
  void textArrivesUnchanged(String text) throws JMSException {
    assertEquals(text, relay(TextMessage.class, session.createTextMessage(text)).getText());
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 255, 256, 70_000, 20_000_000})
  void bytesArriveUnchanged(int length) throws JMSException {
    BytesMessage sent = session.createBytesMessage();
    sent.writeBytes(randomBytes(length));

    BytesMessage received = relay(BytesMessage.class, sent);
    byte[] body = new byte[(int) received.getBodyLength()];
    received.readBytes(body);
    assertArrayEquals(randomBytes(length), body);
  }

  @Test
  void mapKeepsTheTypeOfEachValue() throws JMSException {
    MapMessage sent = session.createMapMessage();
    for (Map.Entry<String, Object> entry : Samples.PRIMITIVES.entrySet()) {
      sent.setObject(entry.getKey(), entry.getValue());
    }
    sent.setChar("char", 'ā');
    sent.setBytes("bytes", randomBytes(300));

    MapMessage received = relay(MapMessage.class, sent);
    for (Map.Entry<String, Object> entry : Samples.PRIMITIVES.entrySet()) {
      assertEquals(entry.getValue(), received.getObject(entry.getKey()), entry.getKey());
    }
    assertEquals('ā', received.getObject("char"));
    assertArrayEquals(randomBytes(300), received.getBytes("bytes"));
  }

  @Test
  void streamKeepsTheOrderAndTypeOfItsValues() throws JMSException {
    StreamMessage sent = session.createStreamMessage();
    for (Object value : Samples.PRIMITIVES.values()) {
      sent.writeObject(value);
    }
    sent.writeChar('ā');
    sent.writeBytes(randomBytes(300));

    StreamMessage received = relay(StreamMessage.class, sent);
    for (Object value : Samples.PRIMITIVES.values()) {
      assertEquals(value, received.readObject());
    }
    assertEquals('ā', received.readObject());
    assertArrayEquals(randomBytes(300), (byte[]) received.readObject());
    assertThrows(MessageEOFException.class, received::readObject);
  }

  @Test
  void objectArrivesUnchanged() throws JMSException {
    String[] object = {"tahi", null, "toru"};
    ObjectMessage received = relay(ObjectMessage.class, session.createObjectMessage(object));
    assertArrayEquals(object, (String[]) received.getObject());
  }

  @Test
  void messageWithoutABodyGainsNone() throws JMSException {
    Message received = relay(Message.class, session.createMessage());
    for (Class<?> type : List.of(
        TextMessage.class, BytesMessage.class, MapMessage.class, StreamMessage.class, ObjectMessage.class)) {
      assertFalse(type.isInstance(received), type.getName());
    }
  }
}
