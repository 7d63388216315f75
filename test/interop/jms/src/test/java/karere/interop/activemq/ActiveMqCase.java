package karere.interop.activemq;

import static org.junit.jupiter.api.Assertions.assertTrue;

import jakarta.jms.Connection;
import jakarta.jms.JMSException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import karere.interop.JmsCase;
import karere.interop.Provider;
import org.apache.activemq.ActiveMQConnection;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.junit.jupiter.api.AfterEach;

public abstract class ActiveMqCase extends JmsCase {
  protected static final String URL = Provider.property("jms.url");

  /** Closing a connection whose socket is gone may throw, so these are closed apart from the others. */
  private final List<Connection> doomed = new ArrayList<>();

  /** Has the client's own defaults, but for the given URL options. */
  protected ActiveMQConnection connectWith(String options) throws JMSException {
    return connectTo(URL + "?" + options);
  }

  protected ActiveMQConnection connectTo(String url) throws JMSException {
    Connection opened = closedAfterwards(new ActiveMQConnectionFactory(url).createConnection());
    opened.start();
    return (ActiveMQConnection) opened;
  }

  protected static String failover(String url) {
    return "failover:(" + url + ")?maxReconnectDelay=50";
  }

  /** Starts a connection that the case will cut. */
  protected <C extends Connection> C doomed(C opened) throws JMSException {
    doomed.add(opened);
    opened.start();
    return opened;
  }

  @AfterEach
  protected void closeDoomed() {
    for (Connection cut : doomed) {
      try {
        cut.close();
      } catch (JMSException expected) {
        // Its threads have stopped all the same.
      }
    }
  }

  /** Kills and restarts the broker, and renews the case's own connection. */
  protected void crash() throws Exception {
    connection.close();
    Broker.crash();
    open();
  }

  protected static <T> FutureTask<T> inBackground(Callable<T> work) {
    FutureTask<T> task = new FutureTask<>(work);
    Thread thread = new Thread(task);
    thread.setDaemon(true);
    thread.start();
    return task;
  }

  protected static <T> T resultOf(FutureTask<T> task) throws Exception {
    return task.get(WAIT_MS, TimeUnit.MILLISECONDS);
  }

  protected static void await(CountDownLatch latch) throws InterruptedException {
    assertTrue(latch.await(WAIT_MS, TimeUnit.MILLISECONDS), "Still waiting for " + latch.getCount());
  }
}
