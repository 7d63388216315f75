import javax.jms.JMSException;
import javax.jms.Session;
import javax.jms.TextMessage;
import org.apache.activemq.ActiveMQConnectionFactory;

/** Prints what arrives on a queue, until it is stopped. */
public class Receiver {
  public static void main(String[] arguments) throws JMSException {
    String url = System.getenv().getOrDefault("OPENWIRE_URL", "tcp://localhost:61616");
    var connection = new ActiveMQConnectionFactory(url).createConnection();
    try {
      var session = connection.createSession(false, Session.AUTO_ACKNOWLEDGE);
      var greetings = session.createConsumer(session.createQueue("example.queue"));
      connection.start();
      while (greetings.receive() instanceof TextMessage greeting) {
        System.out.println("Received: " + greeting.getText());
      }
    } finally {
      connection.close();
    }
  }
}
