package karere.interop.activemq;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import jakarta.jms.JMSException;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Queue;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.apache.activemq.ScheduledMessage;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Isolated
class CrashTest extends XaCase {
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void preparedBranchAndThenItsOutcomeOutliveACrash(boolean commit) throws Exception {
    prepareRelay();
    crash();
    assertCompletes(commit);
    crash();

    assertFalse(party().isInDoubt(xid));
    // A crash may bring back what assertCompletes has consumed, as its acknowledgements were not waited for.
    MessageConsumer inputs = session.createConsumer(queue);
    assertEquals(commit ? 0 : 1, Collections.frequency(textsUntilEnd(inputs, queue), "a"));
    MessageConsumer outputs = session.createConsumer(output);
    assertEquals(commit ? 1 : 0, Collections.frequency(textsUntilEnd(outputs, output), "A"));
  }

  private List<String> textsUntilEnd(MessageConsumer consumer, Queue source) throws JMSException {
    send(source, "end");
    List<String> texts = new ArrayList<>();
    for (String text; !(text = text(receive(consumer))).equals("end"); ) {
      texts.add(text);
    }
    return texts;
  }

  @Test
  void scheduledMessageAndUnpreparedBranchMeetACrash() throws Exception {
    send(output, message("scheduled", ScheduledMessage.AMQ_SCHEDULED_DELAY, 1_500L));
    send(queue, "a");
    party().relay(xid, queue, output);
    crash();

    assertHolds(queue, "a");
    MessageConsumer consumer = session.createConsumer(output);
    assertReceives(consumer, "scheduled");
    assertReceivesOnly(consumer, output);
  }
}
