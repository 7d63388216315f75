package karere.interop;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SelectorTest extends JmsCase {
  /** Sends the message that the tables below describe, and tells whether the selector picks it. */
  private boolean isSelected(String selector) throws JMSException {
    Message sample = session.createTextMessage("sample");
    for (Map.Entry<String, Object> entry : Samples.PRIMITIVES.entrySet()) {
      sample.setObjectProperty(entry.getKey(), entry.getValue());
    }
    sample.setStringProperty("label", "it's 100%_done");
    sample.setStringProperty("digits", "10");
    sample.setStringProperty("JMSXGroupID", "group");
    sample.setJMSType("invoice");
    sample.setJMSCorrelationID("order-17");
    session.createProducer(queue).send(sample, DeliveryMode.PERSISTENT, 7, 0);
    send(queue, message("sentinel", "sentinel", true));
    MessageConsumer consumer = session.createConsumer(queue, "(" + selector + ") OR sentinel = TRUE");
    return text(receive(consumer)).equals("sample");
  }

  @ParameterizedTest
  @ValueSource(strings = {
    "aBoolean",
    "aBoolean = true and not (anInt <> 7)",
    "aByte = anInt AND anInt = aSmallLong AND aSmallLong = 7.0",
    "aShort = -32768",
    "anInt + 1 * 2 = 9 AND (anInt + 1) / aWholeDouble = 4",
    "aFloat > 0.09 AND aFloat < 1.1E-1",
    "aLong = 9007199254740993",
    "anInt BETWEEN 7 AND 8 AND anInt NOT BETWEEN 8 AND 9",
    "aString IN ('x', 'tēnā koe') AND aString NOT IN ('y')",
    "aString LIKE 't_n_ %' AND aString NOT LIKE 'koe'",
    "label LIKE 'it''s 100!%!_%' ESCAPE '!'",
    "missing IS NULL AND anEmptyString IS NOT NULL",
    "missing = 1 OR anInt = 7",
    "NOT (missing = 1 AND anInt = 8)",
    "JMSPriority = 7",
    "JMSDeliveryMode = 'PERSISTENT'",
    "JMSType = 'invoice'",
    "JMSCorrelationID = 'order-17'",
    "JMSMessageID LIKE 'ID:%'",
    "JMSTimestamp > 1600000000000",
    "JMSXGroupID = 'group'",
  })
  void selects(String selector) throws JMSException {
    assertTrue(isSelected(selector));
  }

  @ParameterizedTest
  @ValueSource(strings = {
    "NOT aBoolean",
    "ANINT = 7",
    "aString = 'TĒNĀ KOE'",
    "aLong = 9007199254740992",
    "digits = 10",
    "digits > 5",
    "aString LIKE 't.n. koe'",
    "label LIKE '%100!_%' ESCAPE '!'",
    "missing <> 1",
    "NOT (missing = 1)",
    "missing + 1 > 0",
    "missing NOT IN ('x')",
    "missing NOT LIKE 'x'",
    "JMSPriority < 7",
    "JMSDeliveryMode = 'NON_PERSISTENT'",
    "JMSType IS NULL",
  })
  void passesOver(String selector) throws JMSException {
    assertFalse(isSelected(selector));
  }

  @ParameterizedTest
  @ValueSource(strings = {"a =", "a = 'open", "(a = 1", "a == 1", "a IN ()", "a LIKE 5", "a BETWEEN 1", "a b"})
  void badSelectorIsRefusedAndTheSessionGoesOn(String selector) throws JMSException {
    assertThrows(JMSException.class, () -> session.createConsumer(queue, selector));

    send(queue, "a");
    assertHolds(queue, "a");
  }

  @Test
  void emptySelectorSelectsEverything() throws JMSException {
    send(queue, "a");
    assertReceives(session.createConsumer(queue, ""), "a");
  }

  @Test
  void consumersSplitAQueueBySelector() throws JMSException {
    MessageConsumer even = session.createConsumer(queue, "parity = 0");
    MessageConsumer odd = session.createConsumer(queue, "parity = 1");
    for (int number = 0; number < 6; number++) {
      send(queue, message(String.valueOf(number), "parity", number % 2));
    }

    assertReceives(odd, "1", "3", "5");
    assertReceives(even, "0", "2", "4");
  }

  @Test
  void matchBehind10000OthersArrivesAndTheyKeepTheirOrder() throws JMSException {
    fill(queue, numbers(0, 10_000));
    send(queue, message("image", "kind", "image"));

    assertReceives(session.createConsumer(queue, "kind = 'image'"), "image");
    assertHolds(queue, numbers(0, 10_000));
  }

  @Test
  void subscribersSelectorCannotFailThePublishersSend() throws JMSException {
    MessageConsumer subscriber = newSession(connect()).createConsumer(topic, "-n > 0");
    send(topic, message("negative byte", "n", (byte) -1));
    send(topic, message("positive byte", "n", (byte) 1));
    send(topic, message("string", "n", "-1"));
    send(topic, message("negative int", "n", -1));

    assertReceives(subscriber, "negative byte", "negative int");
  }
}
