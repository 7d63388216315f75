package karere.interop.jms2;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;

import jakarta.jms.CompletionListener;
import jakarta.jms.Message;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import jakarta.jms.TextMessage;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import karere.interop.JmsCase;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AsyncSendTest extends JmsCase {
  /** Holds each completed message, or the exception in its place. */
  private final BlockingQueue<Object> outcomes = new LinkedBlockingQueue<>();

  private final CompletionListener listener = new CompletionListener() {
    @Override
    public void onCompletion(Message message) {
      outcomes.add(message);
    }

    @Override
    public void onException(Message message, Exception exception) {
      outcomes.add(exception);
    }
  };

  @ParameterizedTest
  @ValueSource(ints = {Session.AUTO_ACKNOWLEDGE, Session.SESSION_TRANSACTED})
  void sendsCompleteAndArriveInOrder(int mode) throws Exception {
    Session sender = connect().createSession(mode);
    MessageProducer producer = sender.createProducer(queue);
    for (String text : numbers(0, 3_000)) {
      producer.send(sender.createTextMessage(text), listener);
    }
    for (String text : numbers(0, 3_000)) {
      assertEquals(text, assertInstanceOf(TextMessage.class, take(outcomes)).getText());
    }
    if (sender.getTransacted()) {
      sender.commit();
    }

    assertHolds(queue, numbers(0, 3_000));
  }
}
