package karere.interop.activemq;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import jakarta.jms.Connection;
import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.ServerSession;
import jakarta.jms.Session;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import org.apache.activemq.ActiveMQConnection;
import org.apache.activemq.ActiveMQMessageProducer;
import org.apache.activemq.ActiveMQSession;
import org.apache.activemq.AsyncCallback;
import org.apache.activemq.command.ActiveMQMessage;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ClientFeatureTest extends ActiveMqCase {
  @Test
  void individualAcknowledgeCoversOneMessage() throws JMSException {
    send(queue, "a", "b", "c", "d");
    Session individual = connect().createSession(false, ActiveMQSession.INDIVIDUAL_ACKNOWLEDGE);
    MessageConsumer consumer = individual.createConsumer(queue);
    Message second = assertReceives(consumer, "a", "b");
    assertReceives(consumer, "c", "d").acknowledge();
    second.acknowledge();
    individual.close();

    assertHolds(queue, "a", "c");
  }

  @Test
  void optimizedAcknowledgeConsumesWhatWasReceivedAndNoMore() throws JMSException {
    fill(queue, numbers(0, 1_000));
    Connection optimized = connectWith("jms.optimizeAcknowledge=true&jms.prefetchPolicy.all=100");
    MessageConsumer consumer = newSession(optimized).createConsumer(queue);
    assertReceives(consumer, numbers(0, 990));
    consumer.close();
    optimized.close();

    assertHolds(queue, numbers(990, 1_000));
  }

  @Test
  void waitingPullGetsTheNextMessageAndNoOther() throws Exception {
    MessageConsumer puller = session.createConsumer(session.createQueue(name + ".queue?consumer.prefetchSize=0"));
    FutureTask<Message> pull = inBackground(puller::receive);
    send(newSession(connect()), queue, "a", "b");

    assertEquals("a", text(resultOf(pull)));
    assertHolds(queue, "b");
  }

  @ParameterizedTest
  @ValueSource(ints = {DeliveryMode.NON_PERSISTENT, DeliveryMode.PERSISTENT})
  void asyncSendsPassThroughAProducerWindowManyTimesOver(int deliveryMode) throws Exception {
    Session sender = newSession(connectWith("jms.useAsyncSend=true&jms.producerWindowSize=16384"));
    MessageProducer producer = sender.createProducer(queue);
    producer.setDeliveryMode(deliveryMode);
    FutureTask<Void> sends = inBackground(() -> {
      for (String text : numbers(0, 1_000)) {
        Message message = sender.createTextMessage(text);
        message.setStringProperty("padding", "ā".repeat(text.length() * 100));
        producer.send(message);
      }
      return null;
    });

    assertReceives(session.createConsumer(queue), numbers(0, 1_000));
    resultOf(sends);
  }

  @Test
  void asyncCallbackHearsOfEachSend() throws Exception {
    CountDownLatch confirmed = new CountDownLatch(200);
    ActiveMQMessageProducer producer = (ActiveMQMessageProducer) session.createProducer(queue);
    for (String text : numbers(0, 200)) {
      producer.send(session.createTextMessage(text), new AsyncCallback() {
        @Override
        public void onSuccess() {
          confirmed.countDown();
        }

        @Override
        public void onException(JMSException refusal) {
          refusal.printStackTrace();
        }
      });
    }

    await(confirmed);
    assertHolds(queue, numbers(0, 200));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void connectionConsumerFeedsAServerSession(boolean transacted) throws Exception {
    Connection container = connect();
    Session worker = transacted ? transactedSession(container) : newSession(container);
    BlockingQueue<Message> arrivals = new LinkedBlockingQueue<>();
    List<Message> batch = new ArrayList<>();
    worker.setMessageListener(batch::add);
    ServerSession server = new ServerSession() {
      @Override
      public Session getSession() {
        return worker;
      }

      @Override
      public void start() {
        // The caller is the socket's reader, so it must not wait for a commit.
        inBackground(() -> {
          synchronized (batch) {
            worker.run();
            if (transacted && !batch.isEmpty()) {
              worker.commit();
            }
            arrivals.addAll(batch);
            batch.clear();
            return null;
          }
        });
      }
    };
    fill(queue, numbers(0, 50));
    container.createConnectionConsumer(queue, null, () -> server, 5);

    for (String expected : numbers(0, 50)) {
      assertEquals(expected, text(take(arrivals)));
    }
    container.close();
    assertHolds(queue);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 9})
  void clientsRedeliveryLimitRulesWhetherBelowOrAboveTheBrokers(int limit) throws JMSException {
    ActiveMQConnection worker = (ActiveMQConnection) connect();
    worker.getRedeliveryPolicy().setMaximumRedeliveries(limit);
    Session transacted = transactedSession(worker);
    Message sent = session.createTextMessage("poison");
    send(queue, sent);
    MessageConsumer consumer = transacted.createConsumer(queue);
    for (int count = 1; count <= limit + 1; count++) {
      assertDelivery(consumer, "poison", count);
      transacted.rollback();
    }

    ActiveMQMessage dead = (ActiveMQMessage) deadLetterOf(sent);
    assertEquals(queue, dead.getOriginalDestination());
    String cause = dead.getStringProperty("dlqDeliveryFailureCause");
    assertTrue(cause.contains("redelivery policy limit"), cause);
    worker.close();
    assertHolds(queue);
  }

  @Test
  void nonBlockingRedeliveryLetsLaterMessagesPass() throws JMSException {
    Connection worker = connectWith("jms.nonBlockingRedelivery=true&jms.redeliveryPolicy.initialRedeliveryDelay=200");
    Session transacted = transactedSession(worker);
    send(queue, "a", "b");
    MessageConsumer consumer = transacted.createConsumer(queue);
    assertReceives(consumer, "a");
    transacted.rollback();

    Set<String> texts = new HashSet<>();
    for (int count = 0; count < 2; count++) {
      texts.add(text(receive(consumer)));
      transacted.commit();
    }
    assertEquals(Set.of("a", "b"), texts);
    worker.close();
    assertHolds(queue);
  }

  @Test
  void messageThatExpiresInTheClientsBufferBecomesADeadLetter() throws Exception {
    MessageConsumer consumer = newSession(connectWith("jms.prefetchPolicy.all=10")).createConsumer(queue);
    Message sent = session.createTextMessage("stale");
    session.createProducer(queue).send(sent, DeliveryMode.PERSISTENT, 4, 300);
    send(queue, "fresh");
    // Only the clock can tell.
    Thread.sleep(350);

    assertReceives(consumer, "fresh");
    assertEquals("stale", text(deadLetterOf(sent)));
  }
}
