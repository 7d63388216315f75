package karere.interop.jms2;

import static org.junit.jupiter.api.Assertions.assertEquals;

import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import jakarta.jms.Session;
import java.util.Map;
import karere.interop.JmsCase;
import karere.interop.Provider;
import org.junit.jupiter.api.Test;

class ContextTest extends JmsCase {
  @Test
  void contextSendsAndReceivesInATransaction() throws JMSException {
    try (JMSContext context = Provider.factory().createContext(JMSContext.SESSION_TRANSACTED)) {
      context.createProducer().setProperty("n", 1).send(queue, Map.of("total", 17L)).send(queue, "left");
      context.commit();
      assertEquals(Map.of("total", 17L), context.createConsumer(queue, "n = 1").receiveBody(Map.class, WAIT_MS));
      context.commit();
    }
    assertHolds(queue, "left");
  }

  @Test
  void durableNoLocalLeavesOutLaterConnectionsWithItsClientId() throws JMSException {
    try (JMSContext context = Provider.factory().createContext()) {
      context.setClientID(name);
      context.createDurableConsumer(topic, "news", null, true);
      context.createProducer().send(topic, "from the first connection");
    }
    Session client = newSession(connectAs(name));
    send(client, topic, "from the second connection");
    send(topic, "remote");

    assertReceives(client.createDurableConsumer(topic, "news", null, true), "remote");
  }
}
