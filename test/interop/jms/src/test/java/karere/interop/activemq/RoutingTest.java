package karere.interop.activemq;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import jakarta.jms.Topic;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.apache.activemq.ScheduledMessage;
import org.apache.activemq.command.ActiveMQMessage;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RoutingTest extends ActiveMqCase {
  private MessageConsumer consumerWith(String options) throws JMSException {
    return session.createConsumer(session.createQueue(queue.getQueueName() + "?" + options));
  }

  @Test
  void virtualTopicFillsEachConsumersQueue() throws JMSException {
    Topic virtual = session.createTopic("VirtualTopic." + name);
    Queue billing = session.createQueue("Consumer.billing.VirtualTopic." + name);
    Queue shipping = session.createQueue("Consumer.shipping.VirtualTopic." + name);
    send(virtual, "too early");
    MessageConsumer consumer = session.createConsumer(billing);
    session.createConsumer(shipping).close();
    MessageConsumer subscriber = session.createConsumer(virtual);
    send(virtual, "a");

    ActiveMQMessage copy = (ActiveMQMessage) assertReceives(consumer, "a");
    assertEquals(billing, copy.getJMSDestination());
    assertEquals(virtual, copy.getOriginalDestination());
    assertHolds(shipping, "a");
    assertReceives(subscriber, "a");
  }

  @Test
  void compositeNameSendsToEachMemberAndConsumesFromEach() throws JMSException {
    MessageConsumer subscriber = session.createConsumer(topic);
    String queues = name + ".a," + name + ".b";
    send(session.createQueue(queues + ",topic://" + topic.getTopicName()), "a");

    assertEquals(topic, assertReceives(subscriber, "a").getJMSDestination());
    MessageConsumer consumer = session.createConsumer(session.createQueue(queues));
    assertEquals(
        Set.of(session.createQueue(name + ".a"), session.createQueue(name + ".b")),
        Set.of(receive(consumer).getJMSDestination(), receive(consumer).getJMSDestination()));
  }

  @Test
  void groupStaysWithOneConsumerUntilThatCloses() throws JMSException {
    MessageConsumer first = session.createConsumer(queue);
    send(queue, message("a", "JMSXGroupID", "group"));
    assertTrue(assertReceives(first, "a").getBooleanProperty("JMSXGroupFirstForConsumer"));
    MessageConsumer second = session.createConsumer(queue);
    for (String text : numbers(0, 4)) {
      send(queue, message(text, "JMSXGroupID", "group"));
      assertFalse(assertReceives(first, text).getBooleanProperty("JMSXGroupFirstForConsumer"));
    }

    first.close();
    send(queue, message("b", "JMSXGroupID", "group"));
    assertTrue(assertReceives(second, "b").getBooleanProperty("JMSXGroupFirstForConsumer"));
  }

  @Test
  void negativeSequenceClosesAGroup() throws JMSException {
    MessageConsumer consumer = session.createConsumer(queue);
    send(queue, message("first", "JMSXGroupID", "group"));
    Message last = message("last", "JMSXGroupID", "group");
    last.setIntProperty("JMSXGroupSeq", -1);
    send(queue, last);
    assertReceives(consumer, "first", "last");

    send(queue, message("anew", "JMSXGroupID", "group"));
    assertTrue(assertReceives(consumer, "anew").getBooleanProperty("JMSXGroupFirstForConsumer"));
  }

  @Test
  void groupsKeepTheirOrderWhenPullingConsumersComeAndGo() throws JMSException {
    Session filler = transactedSession(connection);
    MessageProducer producer = filler.createProducer(queue);
    for (int number = 0; number < 200; number++) {
      producer.send(message(String.valueOf(number), "JMSXGroupID", "g" + number % 20));
    }
    filler.commit();

    Map<String, Integer> counts = new HashMap<>();
    for (int round = 0; round < 200; round++) {
      MessageConsumer brief = consumerWith("consumer.prefetchSize=0");
      Message message = receive(brief);
      brief.close();
      int place = counts.merge(message.getStringProperty("JMSXGroupID"), 1, Integer::sum) - 1;
      assertEquals(place, Integer.parseInt(text(message)) / 20);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"consumer.exclusive=true", "consumer.priority=5"})
  void favouredConsumerGetsEverythingUntilItCloses(String option) throws JMSException {
    MessageConsumer standby = session.createConsumer(queue);
    MessageConsumer favoured = consumerWith(option);
    send(queue, numbers(0, 10));
    assertReceives(favoured, numbers(0, 8));

    favoured.close();
    assertReceivesOnly(standby, queue, "8", "9");
  }

  @Test
  void onlyARetroactiveConsumerGetsATopicsHistory() throws JMSException {
    // The broker's policy for these topics keeps 2 messages.
    Topic kept = session.createTopic("history." + name);
    send(kept, "a", "b", "c");
    MessageConsumer ordinary = session.createConsumer(kept);
    MessageConsumer retroactive = session.createConsumer(session.createTopic("history." + name + "?consumer.retroactive=true"));

    assertReceivesOnly(retroactive, kept, "b", "c");
    assertReceives(ordinary, "sentinel");
  }

  @Test
  void onlyARetroactiveConsumerGetsTheRetainedMessage() throws JMSException {
    send(topic, message("old", "ActiveMQ.Retain", true));
    send(topic, message("new", "ActiveMQ.Retain", true));
    MessageConsumer ordinary = session.createConsumer(topic);
    MessageConsumer retroactive = newSession(connectWith("jms.useRetroactiveConsumer=true")).createConsumer(topic);

    assertReceivesOnly(retroactive, topic, "new");
    assertReceives(ordinary, "sentinel");
  }

  @Test
  void scheduledMessageWaitsForItsDelayAndRepeats() throws JMSException {
    Message scheduled = message("a", ScheduledMessage.AMQ_SCHEDULED_DELAY, 400L);
    scheduled.setLongProperty(ScheduledMessage.AMQ_SCHEDULED_PERIOD, 100);
    scheduled.setIntProperty(ScheduledMessage.AMQ_SCHEDULED_REPEAT, 2);
    MessageConsumer consumer = session.createConsumer(queue);
    long sentAt = System.currentTimeMillis();
    send(queue, scheduled);

    assertReceives(consumer, "a");
    assertTrue(System.currentTimeMillis() - sentAt >= 400, "It came early");
    assertReceives(consumer, "a", "a");
    assertNull(consumer.receive(300));
  }

  @Test
  void receivedMessageCanBeScheduledAgain() throws JMSException {
    MessageConsumer consumer = session.createConsumer(queue);
    send(queue, message("a", ScheduledMessage.AMQ_SCHEDULED_DELAY, 100L));
    ActiveMQMessage received = (ActiveMQMessage) receive(consumer);
    received.setReadOnlyProperties(false);
    received.setLongProperty(ScheduledMessage.AMQ_SCHEDULED_DELAY, 1_000);
    long sentAt = System.currentTimeMillis();
    send(queue, received);

    assertReceives(consumer, "a");
    assertTrue(System.currentTimeMillis() - sentAt >= 1_000, "It came early");
  }
}
