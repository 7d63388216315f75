// A worker fails an order once and takes it at the second delivery, with @stomp/stompjs over WebSocket.
import { Client } from '@stomp/stompjs';
import WebSocket from 'ws';

// A browser has its own WebSocket, and so has Node from version 22.
globalThis.WebSocket ??= WebSocket;

const brokerURL = process.env.WS_URL ?? 'ws://127.0.0.1:61614';
const client = new Client({ brokerURL });

function fail(reason) {
  console.error(reason);
  process.exit(1);
}

function work(message) {
  if (!message.headers.redelivered) {
    console.log(`Could not make ${message.body} yet`);
    message.nack();
    return;
  }
  console.log(`Made ${message.body}`);
  message.ack();
  client.deactivate();
}

client.onWebSocketError = () => fail(`No broker at ${brokerURL}. Is "npm start" running?`);
client.onStompError = (frame) => fail(frame.body);
client.onConnect = () => {
  // The receipt comes once the order is on disk.
  client.watchForReceipt('stored', () =>
    client.subscribe('/queue/coffee', work, { ack: 'client-individual' }),
  );
  client.publish({
    destination: '/queue/coffee',
    headers: { persistent: 'true', receipt: 'stored' },
    body: 'a flat white',
    // With a content-length the body would be bytes, not text, to a JMS consumer.
    skipContentLengthHeader: true,
  });
};
client.activate();
