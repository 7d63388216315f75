package karere.interop;

import static org.junit.jupiter.api.Assertions.assertAll;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertNull;

import jakarta.jms.Connection;
import jakarta.jms.Destination;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import jakarta.jms.TextMessage;
import jakarta.jms.Topic;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** Gives each case a connection and destinations of its own, and closes whatever it opened. */
public abstract class JmsCase {
  /** Only ends a hang: no case that passes waits this long. */
  protected static final long WAIT_MS = 20_000;

  /** A name that no other case uses. */
  protected final String name = "t" + UUID.randomUUID().toString().replace("-", "");

  protected Connection connection;
  /** Acknowledges automatically. */
  protected Session session;
  protected Queue queue;
  protected Topic topic;

  private final List<Connection> connections = new ArrayList<>();

  @BeforeEach
  protected void open() throws JMSException {
    connection = connect();
    session = newSession(connection);
    queue = session.createQueue(name + ".queue");
    topic = session.createTopic(name + ".topic");
  }

  @AfterEach
  protected void closeConnections() {
    assertAll(connections.stream().map(opened -> opened::close));
  }

  protected Connection connect() throws JMSException {
    return started(closedAfterwards(Provider.factory().createConnection()));
  }

  protected Connection connectAs(String clientId) throws JMSException {
    Connection named = closedAfterwards(Provider.factory().createConnection());
    named.setClientID(clientId);
    return started(named);
  }

  protected Connection connectWithPrefetch(int prefetch) throws JMSException {
    return started(closedAfterwards(Provider.factoryWithPrefetch(prefetch).createConnection()));
  }

  protected <C extends Connection> C closedAfterwards(C opened) {
    connections.add(opened);
    return opened;
  }

  private static Connection started(Connection opened) throws JMSException {
    opened.start();
    return opened;
  }

  protected static Session newSession(Connection owner) throws JMSException {
    return owner.createSession(false, Session.AUTO_ACKNOWLEDGE);
  }

  protected static Session transactedSession(Connection owner) throws JMSException {
    return owner.createSession(true, Session.SESSION_TRANSACTED);
  }

  /** Sends persistent text messages, so the broker has them all when this returns. */
  protected void send(Destination destination, String... texts) throws JMSException {
    send(session, destination, texts);
  }

  protected static void send(Session sender, Destination destination, String... texts) throws JMSException {
    MessageProducer producer = sender.createProducer(destination);
    for (String text : texts) {
      producer.send(sender.createTextMessage(text));
    }
    producer.close();
  }

  protected void send(Destination destination, Message message) throws JMSException {
    MessageProducer producer = session.createProducer(destination);
    producer.send(message);
    producer.close();
  }

  /** Sends a backlog in one transaction, which spares a sync for each message. */
  protected void fill(Destination destination, String... texts) throws JMSException {
    Session filler = transactedSession(connection);
    send(filler, destination, texts);
    filler.commit();
    filler.close();
  }

  /** A text message with one property. */
  protected TextMessage message(String text, String property, Object value) throws JMSException {
    TextMessage message = session.createTextMessage(text);
    message.setObjectProperty(property, value);
    return message;
  }

  /** The texts of the numbers from {@code first} up to, but not including, {@code end}. */
  protected static String[] numbers(int first, int end) {
    return IntStream.range(first, end).mapToObj(String::valueOf).toArray(String[]::new);
  }

  protected static Message receive(MessageConsumer consumer) throws JMSException {
    Message message = consumer.receive(WAIT_MS);
    assertNotNull(message, "No message arrived");
    return message;
  }

  protected static <T> T take(BlockingQueue<T> arrivals) throws InterruptedException {
    T arrival = arrivals.poll(WAIT_MS, TimeUnit.MILLISECONDS);
    assertNotNull(arrival, "Nothing arrived");
    return arrival;
  }

  protected static String text(Message message) throws JMSException {
    return assertInstanceOf(TextMessage.class, message).getText();
  }

  /** Asserts what comes next, and gives the last of those messages. */
  protected static Message assertReceives(MessageConsumer consumer, String... texts) throws JMSException {
    Message message = null;
    for (String expected : texts) {
      message = consumer.receive(WAIT_MS);
      assertNotNull(message, "Message '" + expected + "' did not arrive");
      assertEquals(expected, text(message));
    }
    return message;
  }

  /** Asserts the next message, and that this is its {@code count}th delivery. */
  protected static Message assertDelivery(MessageConsumer consumer, String text, int count) throws JMSException {
    Message message = assertReceives(consumer, text);
    assertEquals(count, message.getIntProperty("JMSXDeliveryCount"), "JMSXDeliveryCount of '" + text + "'");
    assertEquals(count > 1, message.getJMSRedelivered(), "JMSRedelivered of '" + text + "'");
    return message;
  }

  /** Asserts that these messages and no others come before a sentinel that is sent now. */
  protected void assertReceivesOnly(MessageConsumer consumer, Destination source, String... texts)
      throws JMSException {
    send(source, "sentinel");
    assertReceives(consumer, texts);
    assertReceives(consumer, "sentinel");
  }

  /** Empties a queue that has no other consumer, and asserts what it held. */
  protected void assertHolds(Queue source, String... texts) throws JMSException {
    MessageConsumer consumer = session.createConsumer(source);
    assertReceivesOnly(consumer, source, texts);
    consumer.close();
  }

  protected static void assertNothingWaits(MessageConsumer consumer) throws JMSException {
    assertNull(consumer.receiveNoWait(), "A message arrived");
  }

  /** Takes the dead letter of a sent message from the queue that all cases share. */
  protected Message deadLetterOf(Message sent) throws JMSException {
    String selector = "JMSMessageID = '" + sent.getJMSMessageID() + "'";
    return receive(session.createConsumer(session.createQueue("ActiveMQ.DLQ"), selector));
  }
}
