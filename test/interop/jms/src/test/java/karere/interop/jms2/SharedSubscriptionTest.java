package karere.interop.jms2;

import static org.junit.jupiter.api.Assertions.assertThrows;

import jakarta.jms.Connection;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.JMSException;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import java.util.ArrayList;
import java.util.List;
import karere.interop.JmsCase;
import karere.interop.Provider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A subscription made without a client id is global: consumers on any such connection share it. */
class SharedSubscriptionTest extends JmsCase {
  /** Without prefetch, the case decides which consumer takes which message. */
  private Session member() throws JMSException {
    return newSession(connectWithPrefetch(0));
  }

  private MessageConsumer join(Session member, boolean durable, String selector) throws JMSException {
    return durable
        ? member.createSharedDurableConsumer(topic, name, selector)
        : member.createSharedConsumer(topic, name, selector);
  }

  private void assertTakeTurns(MessageConsumer first, MessageConsumer second) throws JMSException {
    send(topic, "a", "b", "c");
    assertReceives(first, "a");
    assertReceives(second, "b");
    assertReceives(first, "c");
    assertNothingWaits(second);
  }

  @ParameterizedTest(name = "durable={0}")
  @ValueSource(booleans = {false, true})
  void connectionsShareAGlobalSubscription(boolean durable) throws JMSException {
    assertTakeTurns(join(member(), durable, null), join(member(), durable, null));
  }

  @ParameterizedTest(name = "durable={0}")
  @ValueSource(booleans = {false, true})
  void sessionsOfOneClientShareASubscription(boolean durable) throws JMSException {
    Connection client = closedAfterwards(Provider.factoryWithPrefetch(0).createConnection());
    client.setClientID(name);
    client.start();
    assertTakeTurns(join(newSession(client), durable, null), join(newSession(client), durable, null));
  }

  @Test
  void oneNameIsASeparateSubscriptionForEachClientIdAndDurability() throws JMSException {
    List<MessageConsumer> consumers = new ArrayList<>();
    for (Connection owner : List.of(connect(), connectAs(name + "-1"), connectAs(name + "-2"))) {
      consumers.add(join(newSession(owner), false, null));
      consumers.add(join(newSession(owner), true, null));
    }
    send(topic, "a", "b");

    for (MessageConsumer consumer : consumers) {
      assertReceives(consumer, "a", "b");
    }
  }

  @ParameterizedTest(name = "durable={0}")
  @ValueSource(booleans = {false, true})
  void leavingConsumersMessageGoesToAnother(boolean durable) throws JMSException {
    MessageConsumer staying = join(member(), durable, null);
    Session leaving = connect().createSession(Session.CLIENT_ACKNOWLEDGE);
    MessageConsumer consumer = join(leaving, durable, null);
    send(topic, "a");
    assertDelivery(consumer, "a", 1);
    leaving.close();

    assertDelivery(staying, "a", 2);
  }

  @Test
  void nonDurableSubscriptionEndsWithItsLastConsumer() throws JMSException {
    MessageConsumer only = join(member(), false, null);
    send(topic, "never received");
    only.close();
    send(topic, "to nobody");

    assertReceivesOnly(join(member(), false, null), topic);
  }

  @Test
  void durableSubscriptionCollectsWithoutConsumers() throws JMSException {
    Connection first = connect();
    join(newSession(first), true, null);
    first.close();
    send(topic, "a", "b");

    assertReceivesOnly(join(member(), true, null), topic, "a", "b");
  }

  @Test
  void anyConnectionMayUnsubscribeAGlobalSubscription() throws JMSException {
    join(member(), true, null).close();
    send(topic, "discarded");
    member().unsubscribe(name);

    assertThrows(InvalidDestinationException.class, () -> session.unsubscribe(name));
    assertReceivesOnly(join(member(), true, null), topic);
  }

  @Test
  void clientUnsubscribesItsOwnSubscription() throws JMSException {
    Session client = newSession(connectAs(name));
    join(client, true, null).close();
    send(topic, "discarded");
    client.unsubscribe(name);

    assertReceivesOnly(join(client, true, null), topic);
  }

  @Test
  void subscriptionInUseCannotBeUnsubscribed() throws JMSException {
    MessageConsumer consumer = join(member(), true, null);
    send(topic, "kept");
    assertThrows(JMSException.class, () -> session.unsubscribe(name));

    assertReceivesOnly(consumer, topic, "kept");
  }

  @ParameterizedTest(name = "durable={0}")
  @ValueSource(booleans = {false, true})
  void selectorCannotChangeWhileInUse(boolean durable) throws JMSException {
    MessageConsumer consumer = join(member(), durable, "n = 1");
    assertThrows(JMSException.class, () -> join(member(), durable, "n = 2"));
    send(topic, message("2", "n", 2));
    send(topic, message("1", "n", 1));

    assertReceives(consumer, "1");
  }

  @Test
  void changedSelectorReplacesAnIdleSubscription() throws JMSException {
    join(member(), true, "n > 0").close();
    send(topic, message("old", "n", 5));
    MessageConsumer consumer = join(member(), true, "n > 1");
    send(topic, message("new", "n", 5));

    assertReceives(consumer, "new");
  }
}
