package karere.interop;

import jakarta.jms.ConnectionFactory;
import java.util.Objects;

/** The JMS client under test, chosen by system properties. See the profiles in pom.xml. */
public final class Provider {
  private Provider() {}

  public static ConnectionFactory factory() {
    return create(property("jms.options"));
  }

  /** JMS has no call for prefetch, but Qpid JMS and ActiveMQ's client spell the option alike. */
  public static ConnectionFactory factoryWithPrefetch(int prefetch) {
    return create(property("jms.options") + "&jms.prefetchPolicy.all=" + prefetch);
  }

  private static ConnectionFactory create(String options) {
    String url = property("jms.url") + "?" + options;
    try {
      Class<?> factory = Class.forName(property("jms.factory"));
      return (ConnectionFactory) factory.getConstructor(String.class).newInstance(url);
    } catch (ReflectiveOperationException cause) {
      throw new AssertionError("Cannot make a connection factory for " + url, cause);
    }
  }

  public static String property(String name) {
    return Objects.requireNonNull(System.getProperty(name), "Set the system property " + name);
  }
}
