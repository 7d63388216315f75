package karere.interop;

import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import jakarta.jms.Connection;
import jakarta.jms.DeliveryMode;
import jakarta.jms.Destination;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.QueueConnection;
import jakarta.jms.QueueConnectionFactory;
import jakarta.jms.QueueRequestor;
import jakarta.jms.Session;
import jakarta.jms.TemporaryQueue;
import jakarta.jms.TemporaryTopic;
import jakarta.jms.TopicConnection;
import jakarta.jms.TopicConnectionFactory;
import jakarta.jms.TopicRequestor;
import java.util.Locale;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TemporaryDestinationTest extends JmsCase {
  private static Destination create(Session owner, String kind) throws JMSException {
    return kind.equals("queue") ? owner.createTemporaryQueue() : owner.createTemporaryTopic();
  }

  /** Gives the destination as a replier learns of it, so that its client knows nothing of its fate. */
  private Destination passOn(Session owner, Destination temporary) throws JMSException {
    Message request = owner.createMessage();
    request.setJMSReplyTo(temporary);
    owner.createProducer(queue).send(request);
    return receive(session.createConsumer(queue)).getJMSReplyTo();
  }

  /** Answers each request in capitals, on a connection of its own. */
  private void serve(Destination requests) throws JMSException {
    Session server = newSession(connect());
    MessageProducer replies = server.createProducer(null);
    server.createConsumer(requests).setMessageListener(request -> assertDoesNotThrow(() -> {
      Message reply = server.createTextMessage(text(request).toUpperCase(Locale.ROOT));
      reply.setJMSCorrelationID(request.getJMSMessageID());
      replies.send(request.getJMSReplyTo(), reply);
    }));
  }

  @ParameterizedTest
  @ValueSource(strings = {"queue", "topic"})
  void anotherConnectionMayWriteButNotRead(String kind) throws JMSException {
    Session owner = newSession(connect());
    Destination temporary = create(owner, kind);
    MessageConsumer consumer = owner.createConsumer(temporary);
    Destination replyTo = passOn(owner, temporary);

    assertThrows(JMSException.class, () -> session.createConsumer(replyTo));
    assertReceivesOnly(consumer, replyTo);
  }

  @Test
  void temporaryTopicReachesEachSubscriberAndKeepsNothing() throws JMSException {
    TemporaryTopic temporary = session.createTemporaryTopic();
    send(temporary, "to nobody");
    MessageConsumer first = session.createConsumer(temporary);
    MessageConsumer second = session.createConsumer(temporary);
    send(temporary, "a");

    assertReceives(first, "a");
    assertReceives(second, "a");
  }

  @Test
  void temporaryQueueOutlivesItsSessionAndItsConsumers() throws JMSException {
    Session creator = newSession(connection);
    TemporaryQueue temporary = creator.createTemporaryQueue();
    creator.createConsumer(temporary).close();
    send(temporary, "a");
    creator.close();

    assertHolds(temporary, "a");
  }

  @ParameterizedTest
  @ValueSource(strings = {"queue", "topic"})
  void deletedDestinationRefusesMessages(String kind) throws JMSException {
    Session owner = newSession(connect());
    Destination temporary = create(owner, kind);
    Destination replyTo = passOn(owner, temporary);
    MessageProducer existing = session.createProducer(replyTo);
    existing.send(session.createMessage());
    if (temporary instanceof TemporaryQueue temporaryQueue) {
      temporaryQueue.delete();
    } else {
      ((TemporaryTopic) temporary).delete();
    }

    assertThrows(JMSException.class, () -> existing.send(session.createMessage()));
    assertThrows(InvalidDestinationException.class, () -> send(replyTo, "late"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"queue", "topic"})
  void destinationGoesWithItsConnectionAndAnAnonymousProducerGoesOn(String kind) throws JMSException {
    Connection owning = connect();
    Session owner = newSession(owning);
    Destination replyTo = passOn(owner, create(owner, kind));
    owning.close();

    MessageProducer anonymous = session.createProducer(null);
    assertThrows(JMSException.class, () -> anonymous.send(replyTo, session.createMessage()));
    MessageConsumer subscriber = session.createConsumer(topic);
    anonymous.send(topic, session.createTextMessage("a"));
    assertReceives(subscriber, "a");
  }

  @Test
  void queueRequestorGetsItsReplies() throws JMSException {
    serve(queue);
    QueueConnection client = closedAfterwards(((QueueConnectionFactory) Provider.factory()).createQueueConnection());
    client.start();
    QueueRequestor requestor = new QueueRequestor(client.createQueueSession(false, Session.AUTO_ACKNOWLEDGE), queue);

    assertEquals("TAHI", text(requestor.request(session.createTextMessage("tahi"))));
    assertEquals("RUA", text(requestor.request(session.createTextMessage("rua"))));
    requestor.close();
  }

  @Test
  void topicRequestorGetsItsReplies() throws JMSException {
    serve(topic);
    TopicConnection client = closedAfterwards(((TopicConnectionFactory) Provider.factory()).createTopicConnection());
    client.start();
    TopicRequestor requestor = new TopicRequestor(client.createTopicSession(false, Session.AUTO_ACKNOWLEDGE), topic);

    assertEquals("TAHI", text(requestor.request(session.createTextMessage("tahi"))));
    assertEquals("RUA", text(requestor.request(session.createTextMessage("rua"))));
    requestor.close();
  }

  @Test
  void eachOf1000RequestsIsAnsweredOnANewTemporaryQueue() throws JMSException {
    serve(queue);
    MessageProducer requests = session.createProducer(queue);
    requests.setDeliveryMode(DeliveryMode.NON_PERSISTENT);
    for (String text : numbers(0, 1_000)) {
      TemporaryQueue replyTo = session.createTemporaryQueue();
      MessageConsumer replies = session.createConsumer(replyTo);
      Message request = session.createTextMessage(text);
      request.setJMSReplyTo(replyTo);
      requests.send(request);

      assertEquals(request.getJMSMessageID(), assertReceives(replies, text).getJMSCorrelationID());
      replies.close();
      replyTo.delete();
    }
  }
}
