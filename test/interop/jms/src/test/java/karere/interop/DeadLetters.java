package karere.interop;

import static org.junit.jupiter.api.Assertions.assertTrue;

import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.Queue;

/** What a dead letter says about itself. */
final class DeadLetters {
  private DeadLetters() {}

  static void assertExplained(Message dead, String cause, Queue origin) throws JMSException {
    assertMentions(dead, "dlqDeliveryFailureCause", cause);
    assertMentions(dead, "originalDestination", origin.getQueueName());
  }

  private static void assertMentions(Message dead, String property, String part) throws JMSException {
    String value = dead.getStringProperty(property);
    assertTrue(value != null && value.contains(part), property + " is '" + value + "', without '" + part + "'");
  }
}
