package karere.interop.frameworks;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import jakarta.jms.ConnectionFactory;
import jakarta.jms.JMSException;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Queue;
import jakarta.jms.TextMessage;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Enumeration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import karere.interop.Provider;
import karere.interop.activemq.ActiveMqCase;
import org.apache.activemq.jms.pool.PooledConnectionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.jms.connection.CachingConnectionFactory;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.jms.listener.DefaultMessageListenerContainer;
import org.springframework.jms.listener.SessionAwareMessageListener;

class SpringTest extends ActiveMqCase {
  enum Pool { NONE, SPRING, ACTIVEMQ }

  private final List<Runnable> cleanUps = new ArrayList<>();

  @AfterEach
  void cleanUp() {
    Collections.reverse(cleanUps);
    cleanUps.forEach(Runnable::run);
    cleanUps.clear();
  }

  private ConnectionFactory factory(Pool pool) {
    ConnectionFactory plain = Provider.factory();
    if (pool == Pool.SPRING) {
      CachingConnectionFactory caching = new CachingConnectionFactory(plain);
      cleanUps.add(caching::destroy);
      return caching;
    }
    if (pool == Pool.ACTIVEMQ) {
      PooledConnectionFactory pooled = new PooledConnectionFactory();
      pooled.setConnectionFactory(plain);
      cleanUps.add(pooled::stop);
      return pooled;
    }
    return plain;
  }

  private static JmsTemplate template(ConnectionFactory factory) {
    JmsTemplate template = new JmsTemplate(factory);
    template.setReceiveTimeout(WAIT_MS);
    return template;
  }

  private void listen(ConnectionFactory factory, SessionAwareMessageListener<TextMessage> listener) {
    DefaultMessageListenerContainer container = new DefaultMessageListenerContainer();
    container.setConnectionFactory(factory);
    container.setDestination(queue);
    container.setSessionTransacted(true);
    container.setConcurrentConsumers(3);
    container.setReceiveTimeout(100);
    container.setErrorHandler(failure -> {});
    container.setMessageListener(listener);
    container.afterPropertiesSet();
    container.start();
    cleanUps.add(container::shutdown);
  }

  @ParameterizedTest
  @EnumSource
  void templateSendsBrowsesAndReceivesInOrder(Pool pool) throws JMSException {
    JmsTemplate template = template(factory(pool));
    for (int number = 0; number < 20; number++) {
      template.convertAndSend(queue, Map.of("number", number));
    }
    int waiting = template.browse(queue, (unused, browser) -> {
      Enumeration<?> messages = browser.getEnumeration();
      return Collections.list(messages).size();
    });
    assertEquals(20, waiting);

    for (int number = 0; number < 20; number++) {
      assertEquals(Map.of("number", number), template.receiveAndConvert(queue));
    }
    cleanUp();
    assertHolds(queue);
  }

  @ParameterizedTest
  @EnumSource
  void templateGetsRepliesFromAContainer(Pool pool) throws JMSException {
    listen(factory(pool), (request, replier) -> send(replier, request.getJMSReplyTo(), request.getText() + "!"));
    JmsTemplate template = template(factory(pool));

    for (String text : numbers(0, 20)) {
      assertEquals(text + "!", text(template.sendAndReceive(queue, asker -> asker.createTextMessage(text))));
    }
  }

  @ParameterizedTest
  @EnumSource
  void containerRetriesFailuresAndCommitsEachMessageOnce(Pool pool) throws JMSException {
    Queue output = session.createQueue(name + ".output");
    listen(factory(pool), (message, worker) -> {
      send(worker, output, message.getText());
      if (message.getText().endsWith("7") && !message.getJMSRedelivered()) {
        throw new IllegalStateException("The first attempt fails");
      }
    });
    fill(queue, numbers(0, 200));

    MessageConsumer results = session.createConsumer(output);
    Set<String> missing = new HashSet<>(List.of(numbers(0, 200)));
    while (!missing.isEmpty()) {
      String text = text(receive(results));
      assertTrue(missing.remove(text), text + " was committed twice");
    }
    cleanUp();
    assertReceivesOnly(results, output);
    assertHolds(queue);
  }
}
