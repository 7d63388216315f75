package karere.interop;

import static org.junit.jupiter.api.Assertions.assertEquals;

import jakarta.jms.Connection;
import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class TransactionTest extends JmsCase {
  private Connection worker;
  private Session transacted;
  private Queue output;

  @BeforeEach
  void begin() throws JMSException {
    worker = connect();
    transacted = transactedSession(worker);
    output = session.createQueue(name + ".output");
  }

  @Test
  void sendsToSeveralDestinationsAppearOnlyAtCommit() throws JMSException {
    MessageConsumer consumer = session.createConsumer(queue);
    MessageConsumer subscriber = session.createConsumer(topic);
    send(transacted, queue, "a", "b");
    send(transacted, topic, "c");
    assertReceivesOnly(consumer, queue);
    assertReceivesOnly(subscriber, topic);

    transacted.commit();
    assertReceivesOnly(consumer, queue, "a", "b");
    assertReceivesOnly(subscriber, topic, "c");
  }

  @Test
  void rollbackDiscardsSendsAndTheSessionGoesOn() throws JMSException {
    MessageConsumer subscriber = session.createConsumer(topic);
    send(transacted, queue, "discarded");
    send(transacted, topic, "discarded");
    transacted.rollback();
    send(transacted, queue, "kept");
    transacted.commit();

    assertHolds(queue, "kept");
    assertReceivesOnly(subscriber, topic);
  }

  @Test
  void emptyTransactionsCommitAndRollBack() throws JMSException {
    transacted.commit();
    transacted.rollback();
    send(transacted, queue, "a");
    transacted.commit();

    assertHolds(queue, "a");
  }

  @Test
  void persistentAndNonPersistentSendsKeepTheirOrder() throws JMSException {
    MessageProducer producer = transacted.createProducer(queue);
    for (int number = 0; number < 10; number++) {
      producer.setDeliveryMode(number % 2 == 0 ? DeliveryMode.PERSISTENT : DeliveryMode.NON_PERSISTENT);
      producer.send(transacted.createTextMessage(String.valueOf(number)));
    }
    transacted.commit();

    assertHolds(queue, numbers(0, 10));
  }

  @Test
  void receiveAndSendCommitTogether() throws JMSException {
    send(queue, "a", "b");
    assertReceives(transacted.createConsumer(queue), "a");
    send(transacted, output, "A");
    transacted.commit();
    worker.close();

    assertHolds(queue, "b");
    assertHolds(output, "A");
  }

  @Test
  void closingTheConnectionRollsBackReceiveAndSend() throws JMSException {
    send(queue, "a", "b");
    assertReceives(transacted.createConsumer(queue), "a");
    send(transacted, output, "A");
    worker.close();

    assertHolds(queue, "a", "b");
    assertHolds(output);
  }

  @Test
  void sessionsOfOneConnectionHaveSeparateTransactions() throws JMSException {
    Session second = transactedSession(worker);
    send(transacted, queue, "discarded");
    send(second, queue, "kept");
    transacted.rollback();
    second.commit();

    assertHolds(queue, "kept");
  }

  @Test
  void rollbackRedeliversInOrderAndCountsOnlyWhatWasReceived() throws JMSException {
    send(queue, "a", "b", "c");
    MessageConsumer consumer = transacted.createConsumer(queue);
    assertReceives(consumer, "a", "b");
    transacted.rollback();
    assertDelivery(consumer, "a", 2);
    transacted.rollback();

    assertDelivery(consumer, "a", 3);
    assertDelivery(consumer, "b", 2);
    assertDelivery(consumer, "c", 1);
    transacted.commit();
    worker.close();
    assertHolds(queue);
  }

  @Test
  void rollbackRedeliversToOneSubscriberAlone() throws JMSException {
    MessageConsumer failing = transacted.createConsumer(topic);
    MessageConsumer bystander = session.createConsumer(topic);
    send(topic, "a");
    assertDelivery(failing, "a", 1);
    transacted.rollback();

    assertDelivery(failing, "a", 2);
    assertDelivery(bystander, "a", 1);
    assertReceivesOnly(bystander, topic);
  }

  @Test
  void commitCoversWhatAClosedConsumerReceived() throws JMSException {
    send(queue, "a", "b");
    MessageConsumer consumer = transacted.createConsumer(queue);
    assertReceives(consumer, "a");
    consumer.close();
    transacted.commit();
    worker.close();

    assertHolds(queue, "b");
  }

  @Test
  void rollbackReturnsWhatAClosedConsumerReceived() throws JMSException {
    send(queue, "a");
    MessageConsumer consumer = transacted.createConsumer(queue);
    assertReceives(consumer, "a");
    consumer.close();
    transacted.rollback();

    assertDelivery(session.createConsumer(queue), "a", 2);
  }

  @Test
  void backlogOf900IsReceivedInOneTransaction() throws JMSException {
    fill(queue, numbers(0, 900));
    assertReceives(transactedSession(connectWithPrefetch(100)).createConsumer(queue), numbers(0, 900));
  }

  @Test
  void transactionOf5000RollsBackAndCommitsWhole() throws JMSException {
    fill(queue, numbers(0, 5_000));
    MessageConsumer consumer = transacted.createConsumer(queue);
    assertReceives(consumer, numbers(0, 5_000));
    transacted.rollback();
    assertReceives(consumer, numbers(0, 5_000));
    transacted.commit();
    worker.close();

    assertHolds(queue);
  }

  /** Rolls back the delivery of a message and each of its six redeliveries. */
  private Message poison(Queue source) throws JMSException {
    Message sent = message("poison", "order", 17);
    send(source, sent);
    send(source, "healthy");
    MessageConsumer consumer = transacted.createConsumer(source);
    for (int count = 1; count <= 7; count++) {
      assertDelivery(consumer, "poison", count);
      transacted.rollback();
    }
    assertDelivery(consumer, "healthy", 1);
    transacted.commit();
    return sent;
  }

  @Test
  void sixRedeliveriesMakeADeadLetterWithCauseAndOrigin() throws JMSException {
    Message dead = deadLetterOf(poison(queue));

    assertEquals("poison", text(dead));
    assertEquals(17, dead.getObjectProperty("order"));
    DeadLetters.assertExplained(dead, Provider.property("jms.poisonCause"), queue);
  }

  @Test
  void policyGivesAQueueItsOwnDeadLetterQueue() throws JMSException {
    Queue source = session.createQueue("own-dlq." + name);
    poison(source);

    assertReceives(session.createConsumer(session.createQueue("DLQ." + source.getQueueName())), "poison");
  }
}
