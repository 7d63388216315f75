package karere.interop;

import static org.junit.jupiter.api.Assertions.assertEquals;

import jakarta.jms.JMSException;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Queue;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TopicTest extends JmsCase {
  @Test
  void eachSubscriberGetsWhatIsPublishedWhileItIsThere() throws JMSException {
    send(topic, "to nobody");
    MessageConsumer early = session.createConsumer(topic);
    send(topic, "a");
    MessageConsumer late = newSession(connect()).createConsumer(topic);
    send(topic, "b");

    assertReceives(early, "a", "b");
    assertEquals(topic, assertReceives(late, "b").getJMSDestination());
  }

  @Test
  void queueAndTopicOfOneNameAreUnrelated() throws JMSException {
    Queue namesake = session.createQueue(topic.getTopicName());
    MessageConsumer subscriber = session.createConsumer(topic);
    send(namesake, "to the queue");
    send(topic, "to the topic");

    assertHolds(namesake, "to the queue");
    assertReceivesOnly(subscriber, topic, "to the topic");
  }

  @Test
  void noLocalLeavesOutItsOwnConnectionAlone() throws JMSException {
    MessageConsumer noLocal = newSession(connection).createConsumer(topic, null, true);
    MessageConsumer ordinary = session.createConsumer(topic);
    send(topic, "local");
    send(newSession(connect()), topic, "remote");

    assertReceives(noLocal, "remote");
    assertReceives(ordinary, "local", "remote");
  }

  @Test
  void idleSubscriberHoldsUpNobodyAndMissesNothing() throws JMSException {
    MessageConsumer idle = newSession(connectWithPrefetch(1)).createConsumer(topic);
    MessageConsumer busy = session.createConsumer(topic);
    fill(topic, numbers(0, 500));

    assertReceives(busy, numbers(0, 500));
    assertReceives(idle, numbers(0, 500));
  }

  @ParameterizedTest
  @CsvSource({
    "a.*,   a.b a.c",
    "*.b,   a.b x.b",
    "a.*.c, a.b.c",
    "a.>,   a a.b a.c a.b.c",
    "*.b.>, a.b a.b.c x.b",
  })
  void wildcardMatchesWholeSegments(String pattern, String matches) throws JMSException {
    MessageConsumer subscriber = session.createConsumer(session.createTopic(name + "." + pattern));
    for (String suffix : List.of("a", "ab", "a.b", "a.c", "a.b.c", "x.b", "x.bc")) {
      send(session.createTopic(name + "." + suffix), suffix);
    }

    String[] expected = matches.split(" ");
    assertReceivesOnly(subscriber, session.createTopic(name + "." + expected[0]), expected);
  }
}
