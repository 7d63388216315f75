package karere.interop.activemq;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import karere.interop.Provider;

/** The broker's process, which belongs to jms-suite.ts. A class that crashes it must be {@code @Isolated}. */
public final class Broker {
  private static final HttpClient HTTP = HttpClient.newBuilder().proxy(HttpClient.Builder.NO_PROXY).build();

  private Broker() {}

  /** Sends SIGKILL, and returns once a new process is ready, on the same port and data. */
  public static void crash() throws IOException, InterruptedException {
    HttpRequest request = HttpRequest.newBuilder(URI.create(Provider.property("broker.crashUrl")))
        .POST(HttpRequest.BodyPublishers.noBody())
        .build();
    HttpResponse<String> response = HTTP.send(request, HttpResponse.BodyHandlers.ofString());
    assertEquals(200, response.statusCode(), response.body());
  }
}
