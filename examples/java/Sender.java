import javax.jms.JMSException;
import javax.jms.Session;
import org.apache.activemq.ActiveMQConnectionFactory;

/** Puts 100 greetings on a queue, with ActiveMQ's own client. */
public class Sender {
  public static void main(String[] arguments) throws JMSException {
    String url = System.getenv().getOrDefault("OPENWIRE_URL", "tcp://localhost:61616");
    var connection = new ActiveMQConnectionFactory(url).createConnection();
    try {
      var session = connection.createSession(false, Session.AUTO_ACKNOWLEDGE);
      var greetings = session.createProducer(session.createQueue("example.queue"));
      for (int number = 0; number < 100; number++) {
        // It returns once the message is on the broker's disk.
        greetings.send(session.createTextMessage("Hello " + number));
      }
    } finally {
      connection.close();
    }
    System.out.println("Messages sent.");
  }
}
