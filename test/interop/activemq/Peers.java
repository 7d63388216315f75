import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import jakarta.jms.BytesMessage;
import jakarta.jms.Connection;
import jakarta.jms.DeliveryMode;
import jakarta.jms.Destination;
import jakarta.jms.JMSException;
import jakarta.jms.MapMessage;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import jakarta.jms.TextMessage;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Enumeration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.apache.activemq.command.ActiveMQDestination;

/** The Java half of openwire-peer.ts: answers each JSON request on standard input with a line of JSON. */
public class Peers {
  private static final ObjectMapper JSON = new ObjectMapper();
  /** Only ends a hang. */
  private static final long WAIT_MS = 20_000;

  private record Peer(Connection connection, Session session, MessageProducer producer) {}

  /** A request names one of these by its index. */
  private static final List<Peer> peers = new ArrayList<>();
  private static final List<MessageConsumer> inboxes = new ArrayList<>();

  public static void main(String[] arguments) throws Exception {
    // Read as UTF-8 and written as bytes, whatever the locale.
    for (var requests = JSON.readerFor(JsonNode.class).<JsonNode>readValues(System.in); requests.hasNext(); ) {
      Map<String, Object> answer = new HashMap<>();
      try {
        answer.put("result", perform(requests.next()));
      } catch (JMSException | RuntimeException failure) {
        answer.put("error", failure.toString());
      }
      System.out.write(JSON.writeValueAsBytes(answer));
      System.out.println();
    }
    Runtime.getRuntime().halt(0);
  }

  private static Object perform(JsonNode request) throws Exception {
    String action = request.get("action").asText();
    if (action.equals("connect")) {
      var connection = new ActiveMQConnectionFactory(request.get("url").asText()).createConnection();
      connection.start();
      var session = connection.createSession(false, Session.AUTO_ACKNOWLEDGE);
      peers.add(new Peer(connection, session, session.createProducer(null)));
      return peers.size() - 1;
    }
    Peer peer = peers.get(request.get("peer").asInt());
    switch (action) {
      case "send" -> peer.producer.send(
          destination(request.get("address")),
          toMessage(peer.session, request),
          request.path("persistent").asBoolean() ? DeliveryMode.PERSISTENT : DeliveryMode.NON_PERSISTENT,
          Message.DEFAULT_PRIORITY,
          request.path("ttlMs").asLong());
      case "subscribe" -> {
        inboxes.add(peer.session.createConsumer(destination(request.get("address"))));
        return inboxes.size() - 1;
      }
      case "next" -> {
        return describe(inboxes.get(request.get("inbox").asInt()).receive(WAIT_MS));
      }
      case "temporary" -> {
        return peer.session.createTemporaryQueue().toString();
      }
      case "close" -> peer.connection.close();
      default -> throw new IllegalArgumentException(action);
    }
    return null;
  }

  private static Destination destination(JsonNode address) {
    return ActiveMQDestination.createDestination(address.asText(), ActiveMQDestination.QUEUE_TYPE);
  }

  private static Message toMessage(Session session, JsonNode request) throws Exception {
    Message message;
    if (request.has("text")) {
      message = session.createTextMessage(request.get("text").asText());
    } else if (request.has("map")) {
      var map = session.createMapMessage();
      for (var entry : entries(request.get("map"))) {
        map.setObject(entry.getKey(), entry.getValue());
      }
      message = map;
    } else {
      var bytes = session.createBytesMessage();
      bytes.writeBytes(request.get("bytes").binaryValue());
      message = bytes;
    }
    for (var entry : entries(request.get("properties"))) {
      message.setObjectProperty(entry.getKey(), entry.getValue());
    }
    message.setJMSCorrelationID(request.path("correlationId").textValue());
    message.setJMSReplyTo(request.has("replyTo") ? destination(request.get("replyTo")) : null);
    return message;
  }

  private static Iterable<Map.Entry<String, Object>> entries(JsonNode object) throws Exception {
    return JSON.readerForMapOf(Object.class).<Map<String, Object>>readValue(object).entrySet();
  }

  private static Map<String, Object> describe(Message message) throws JMSException {
    if (message == null) {
      throw new JMSException("No message arrived");
    }
    Map<String, Object> fields = new HashMap<>();
    if (message instanceof TextMessage text) {
      fields.put("text", text.getText());
    } else if (message instanceof MapMessage) {
      fields.put("map", message.getBody(Map.class));
    } else {
      byte[] bytes = new byte[(int) ((BytesMessage) message).getBodyLength()];
      ((BytesMessage) message).readBytes(bytes);
      fields.put("bytes", bytes);
    }
    Map<String, Object> properties = new HashMap<>();
    for (Object name : Collections.list((Enumeration<?>) message.getPropertyNames())) {
      properties.put((String) name, message.getObjectProperty((String) name));
    }
    fields.put("properties", properties);
    fields.put("persistent", message.getJMSDeliveryMode() == DeliveryMode.PERSISTENT);
    fields.put("expiresAt", message.getJMSExpiration());
    fields.put("redelivered", message.getJMSRedelivered());
    fields.put("correlationId", message.getJMSCorrelationID());
    fields.put("replyTo", message.getJMSReplyTo() == null ? null : message.getJMSReplyTo().toString());
    return fields;
  }
}
