package karere.interop;

import static org.junit.jupiter.api.Assertions.assertThrows;

import jakarta.jms.Connection;
import jakarta.jms.DeliveryMode;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.JMSException;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import jakarta.jms.Topic;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class DurableSubscriptionTest extends JmsCase {
  private Connection client;
  private Session subscriber;

  @BeforeEach
  void connectClient() throws JMSException {
    client = connectAs(name);
    subscriber = newSession(client);
  }

  private void reconnect() throws JMSException {
    client.close();
    connectClient();
  }

  private MessageConsumer subscribe() throws JMSException {
    return subscriber.createDurableSubscriber(topic, "news");
  }

  private MessageConsumer subscribe(String selector) throws JMSException {
    return subscriber.createDurableSubscriber(topic, "news", selector, false);
  }

  @Test
  void subscriberResumesWhereItLeftOff() throws JMSException {
    send(topic, "too early");
    MessageConsumer consumer = subscribe();
    send(topic, "received", "prefetched");
    assertReceives(consumer, "received");
    client.close();
    send(topic, "while away");
    connectClient();

    assertReceivesOnly(subscribe(), topic, "prefetched", "while away");
  }

  @Test
  void absentSubscriberAlsoGetsNonPersistentMessages() throws JMSException {
    subscribe().close();
    session.createProducer(topic).send(session.createTextMessage("a"), DeliveryMode.NON_PERSISTENT, 4, 0);
    send(topic, "b");

    assertReceives(subscribe(), "a", "b");
  }

  @Test
  void unacknowledgedMessageIsRedeliveredAfterAReconnect() throws JMSException {
    Session unacknowledging = client.createSession(false, Session.CLIENT_ACKNOWLEDGE);
    MessageConsumer consumer = unacknowledging.createDurableSubscriber(topic, "news");
    send(topic, "a");
    assertDelivery(consumer, "a", 1);
    reconnect();

    assertDelivery(subscribe(), "a", 2);
  }

  @Test
  void clientIdAndNameTogetherIdentifyASubscription() throws JMSException {
    Session otherClient = newSession(connectAs(name + "-other"));
    subscribe().close();
    subscriber.createDurableSubscriber(topic, "sport").close();
    otherClient.createDurableSubscriber(topic, "news").close();
    send(topic, "a");

    assertReceives(subscribe(), "a");
    assertReceives(subscriber.createDurableSubscriber(topic, "sport"), "a");
    assertReceives(otherClient.createDurableSubscriber(topic, "news"), "a");
  }

  @Test
  void selectorAppliesWhileTheSubscriberIsAway() throws JMSException {
    subscribe("n > 1").close();
    send(topic, message("1", "n", 1));
    send(topic, message("2", "n", 2));
    reconnect();

    assertReceives(subscribe("n > 1"), "2");
  }

  @Test
  void wildcardAppliesWhileTheSubscriberIsAway() throws JMSException {
    Topic all = session.createTopic(name + ".>");
    subscriber.createDurableSubscriber(all, "news").close();
    send(topic, "a");

    assertReceivesOnly(subscriber.createDurableSubscriber(all, "news"), topic, "a");
  }

  @Test
  void changedSelectorDiscardsTheBacklog() throws JMSException {
    subscribe("n > 1").close();
    send(topic, message("old", "n", 5));
    MessageConsumer consumer = subscribe("n > 2");
    send(topic, message("no longer selected", "n", 2));
    send(topic, message("new", "n", 5));

    assertReceives(consumer, "new");
  }

  @Test
  void changedTopicDiscardsTheBacklog() throws JMSException {
    Topic other = session.createTopic(name + ".other");
    subscribe().close();
    send(topic, "old");
    MessageConsumer consumer = subscriber.createDurableSubscriber(other, "news");
    send(topic, "no longer subscribed");

    assertReceivesOnly(consumer, other);
  }

  @Test
  void unsubscribeDiscardsTheBacklog() throws JMSException {
    subscribe().close();
    send(topic, "before");
    reconnect();
    subscriber.unsubscribe("news");
    send(topic, "after");

    assertReceivesOnly(subscribe(), topic);
  }

  @Test
  void unknownSubscriptionCannotBeUnsubscribed() throws JMSException {
    subscribe().close();
    Session otherClient = newSession(connectAs(name + "-other"));
    assertThrows(InvalidDestinationException.class, () -> otherClient.unsubscribe("news"));

    subscriber.unsubscribe("news");
    assertThrows(InvalidDestinationException.class, () -> subscriber.unsubscribe("news"));
  }

  @Test
  void subscriptionInUseTakesNoSecondConsumerAndCannotBeUnsubscribed() throws JMSException {
    MessageConsumer consumer = subscribe();
    Session second = newSession(client);
    assertThrows(JMSException.class, () -> second.createDurableSubscriber(topic, "news"));
    assertThrows(JMSException.class, () -> second.unsubscribe("news"));

    assertReceivesOnly(consumer, topic);
  }
}
