package karere.interop.activemq;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertTrue;

import jakarta.jms.Connection;
import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import jakarta.jms.TemporaryQueue;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import org.apache.activemq.ActiveMQConnection;
import org.apache.activemq.advisory.AdvisorySupport;
import org.apache.activemq.advisory.DestinationSource;
import org.apache.activemq.command.ActiveMQMessage;
import org.apache.activemq.command.ActiveMQQueue;
import org.apache.activemq.command.ConnectionInfo;
import org.apache.activemq.command.ConsumerInfo;
import org.apache.activemq.command.ProducerInfo;
import org.apache.activemq.command.RemoveInfo;
import org.junit.jupiter.api.Test;

class AdvisoryTest extends ActiveMqCase {
  private static <T> T subject(Class<T> type, Message advisory) {
    return assertInstanceOf(type, ((ActiveMQMessage) advisory).getDataStructure());
  }

  @Test
  void newConnectionMayReplyToATemporaryQueueThatIsOlderThanIt() throws JMSException {
    for (String text : numbers(0, 50)) {
      TemporaryQueue replyTo = session.createTemporaryQueue();
      Message request = session.createTextMessage(text);
      request.setJMSReplyTo(replyTo);
      send(queue, request);

      Connection replying = connect();
      Session replier = newSession(replying);
      send(replier, receive(replier.createConsumer(queue)).getJMSReplyTo(), text);
      replying.close();
      assertReceives(session.createConsumer(replyTo), text);
    }
  }

  @Test
  void clientThatWatchesNoAdvisoriesStillReplies() throws JMSException {
    TemporaryQueue replyTo = session.createTemporaryQueue();
    send(newSession(connectWith("jms.watchTopicAdvisories=false")), replyTo, "a");
    assertHolds(replyTo, "a");
  }

  @Test
  void destinationSourceListsEarlierAndLaterQueuesAndTheirRemoval() throws Exception {
    send(queue, "a");
    ActiveMQConnection watcher = (ActiveMQConnection) connect();
    DestinationSource source = new DestinationSource(watcher);
    BlockingQueue<String> events = new LinkedBlockingQueue<>();
    source.setDestinationListener(event -> {
      if (event.getDestination().getPhysicalName().startsWith(name)) {
        events.add((event.isAddOperation() ? "+" : "-") + event.getDestination());
      }
    });
    source.start();
    assertEquals("+" + queue, take(events));

    ActiveMQQueue later = new ActiveMQQueue(name + ".later");
    send(later, "b");
    assertEquals("+" + later, take(events));
    assertTrue(source.getQueues().containsAll(List.of(queue, later)));
    watcher.destroyDestination(later);
    assertEquals("-" + later, take(events));
    assertHolds(later);
  }

  @Test
  void destinationSourceListsATopicThatHasASubscriber() throws Exception {
    session.createConsumer(topic);
    DestinationSource source = new DestinationSource(connect());
    CountDownLatch listed = new CountDownLatch(1);
    source.setDestinationListener(event -> {
      if (event.getDestination().equals(topic)) {
        listed.countDown();
      }
    });
    source.start();

    await(listed);
    assertTrue(source.getTopics().contains(topic));
  }

  @Test
  void consumerAdvisoriesCountTheConsumers() throws JMSException {
    MessageConsumer advisories = session.createConsumer(AdvisorySupport.getConsumerAdvisoryTopic(queue));
    MessageConsumer consumer = newSession(connect()).createConsumer(queue, "n = 1");
    Message started = receive(advisories);
    ConsumerInfo info = subject(ConsumerInfo.class, started);
    assertEquals(queue, info.getDestination());
    assertEquals("n = 1", info.getSelector());
    assertEquals(1, started.getIntProperty("consumerCount"));

    consumer.close();
    Message stopped = receive(advisories);
    assertEquals(info.getConsumerId(), subject(RemoveInfo.class, stopped).getObjectId());
    assertEquals(0, stopped.getIntProperty("consumerCount"));
  }

  @Test
  void producerAdvisoriesCountTheProducers() throws JMSException {
    MessageConsumer advisories = session.createConsumer(AdvisorySupport.getProducerAdvisoryTopic(queue));
    newSession(connect()).createProducer(queue).close();

    Message started = receive(advisories);
    assertEquals(queue, subject(ProducerInfo.class, started).getDestination());
    assertEquals(1, started.getIntProperty("producerCount"));
    assertEquals(0, receive(advisories).getIntProperty("producerCount"));
  }

  @Test
  void connectionAdvisoryNamesTheClient() throws JMSException {
    MessageConsumer advisories = session.createConsumer(AdvisorySupport.getConnectionAdvisoryTopic());
    connectAs(name);
    Object subject;
    do {
      subject = ((ActiveMQMessage) receive(advisories)).getDataStructure();
    } while (!(subject instanceof ConnectionInfo info && name.equals(info.getClientId())));
  }

  @Test
  void expiryIsAdvised() throws Exception {
    MessageConsumer advisories = session.createConsumer(AdvisorySupport.getExpiredMessageTopic(queue));
    Message sent = session.createTextMessage("stale");
    session.createProducer(queue).send(sent, DeliveryMode.PERSISTENT, 4, 200);
    Thread.sleep(250);
    assertHolds(queue);

    // The misspelling is ActiveMQ's.
    assertEquals(sent.getJMSMessageID(), receive(advisories).getStringProperty("orignalMessageId"));
  }
}
