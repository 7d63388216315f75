package karere.interop;

import static org.junit.jupiter.api.Assertions.assertIterableEquals;

import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.QueueBrowser;
import java.util.ArrayList;
import java.util.Enumeration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BrowserTest extends JmsCase {
  private static void assertShows(QueueBrowser browser, String... expected) throws JMSException {
    List<String> texts = new ArrayList<>();
    for (Enumeration<?> messages = browser.getEnumeration(); messages.hasMoreElements(); ) {
      texts.add(text((Message) messages.nextElement()));
    }
    assertIterableEquals(List.of(expected), texts);
  }

  @Test
  void browsingLeavesMessagesInPlaceAndUnflagged() throws JMSException {
    send(queue, "a", "b");
    QueueBrowser browser = session.createBrowser(queue);
    assertShows(browser, "a", "b");
    assertShows(browser, "a", "b");
    browser.close();

    MessageConsumer consumer = session.createConsumer(queue);
    assertDelivery(consumer, "a", 1);
    assertDelivery(consumer, "b", 1);
  }

  @Test
  void emptyQueueShowsNothing() throws JMSException {
    assertShows(session.createBrowser(queue));
  }

  @Test
  void selectorNarrowsWhatIsShown() throws JMSException {
    for (int number = 0; number < 5; number++) {
      send(queue, message(String.valueOf(number), "n", number));
    }
    assertShows(session.createBrowser(queue, "n >= 3"), "3", "4");
  }

  @Test
  void selectorFindsAMatchBehind10000Others() throws JMSException {
    fill(queue, numbers(0, 10_000));
    send(queue, message("image", "kind", "image"));
    assertShows(session.createBrowser(queue, "kind = 'image'"), "image");
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 1_000})
  void backlogLargerThanThePrefetchIsShownWhole(int prefetch) throws JMSException {
    fill(queue, numbers(0, prefetch * 3));
    assertShows(newSession(connectWithPrefetch(prefetch)).createBrowser(queue), numbers(0, prefetch * 3));
  }

  @Test
  void consumedAndUncommittedMessagesAreNotShown() throws JMSException {
    send(queue, "consumed", "waiting");
    send(transactedSession(connection), queue, "uncommitted");
    MessageConsumer consumer = session.createConsumer(queue);
    assertReceives(consumer, "consumed");
    consumer.close();

    assertShows(session.createBrowser(queue), "waiting");
  }
}
