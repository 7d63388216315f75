import org.apache.activemq.broker.BrokerService;

/** Runs ActiveMQ Classic with AMQP on a free loopback port, until its standard input ends. */
public class Classic {
  public static void main(String[] arguments) throws Exception {
    var broker = new BrokerService();
    broker.setPersistent(false);
    broker.setUseJmx(false);
    var connector = broker.addConnector("amqp://127.0.0.1:0");
    broker.start();
    System.out.println("amqp://127.0.0.1:" + connector.getServer().getSocketAddress().getPort());
    System.in.readAllBytes();
    Runtime.getRuntime().halt(0);
  }
}
