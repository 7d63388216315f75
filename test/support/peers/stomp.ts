import { randomUUID } from 'node:crypto';
import { connect } from 'node:net';
import { connect as connectTls } from 'node:tls';
import { Client, type IMessage, type IStompSocket } from '@stomp/stompjs';
import { WebSocket } from 'ws';
import { Endpoint, Refusal } from '../amqp-links.ts';
import {
  type Connect,
  type Door,
  groupProperties,
  type Incoming,
  PushedInbox,
  type SubscribeOptions,
  webSocketUrl,
} from './peer.ts';

/** The library speaks only to a WebSocket, so TCP is dressed as one. */
function tcpSocket({ port, tls }: Door): IStompSocket {
  const socket = (
    tls ? connectTls({ port, host: '127.0.0.1', ...tls }) : connect(port, '127.0.0.1')
  ).setNoDelay();
  const dressed: IStompSocket = {
    url: '',
    get readyState() {
      return socket.writable ? WebSocket.OPEN : WebSocket.CLOSED;
    },
    onopen: null,
    onmessage: null,
    onclose: null,
    onerror: null,
    send: (data) => socket.write(typeof data === 'string' ? data : Buffer.from(data as ArrayBuffer)),
    close: () => socket.destroy(),
  };
  socket.on('connect', () => dressed.onopen?.());
  socket.on('data', (chunk) => dressed.onmessage?.({ data: new Uint8Array(chunk).buffer }));
  socket.on('error', (error) => dressed.onerror?.(error));
  socket.on('close', () => dressed.onclose?.({}));
  return dressed;
}

function incoming(message: IMessage): Incoming {
  const { headers } = message;
  const isText = headers['content-length'] === undefined || headers['amq-msg-type'] === 'text';
  const bytes = Buffer.from(message.binaryBody);
  return {
    body: isText ? bytes.toString() : bytes,
    destination: headers.destination,
    persistent: headers.persistent === 'true',
    expiresAt: Number(headers.expires) || undefined,
    redelivered: headers.redelivered === 'true',
    contentType: headers['content-type'],
    correlationId: headers['correlation-id'],
    replyTo: headers['reply-to'],
    properties: headers,
    ack: () => message.ack(),
  };
}

const headersOf = (headers: Record<string, unknown>): Record<string, string> =>
  Object.fromEntries(Object.entries(headers).flatMap(([name, value]) => (value ? [[name, `${value}`]] : [])));

export const connectStomp: Connect = async (door, clientId) => {
  const state = new Endpoint();
  const inboxes: PushedInbox[] = [];
  function end(reason: string): void {
    for (const endpoint of [state, ...inboxes]) endpoint.end(new Refusal(undefined, reason));
  }
  const socket = door.isWebSocket
    ? new WebSocket(webSocketUrl(door), ['v12.stomp', 'v11.stomp'], door.tls)
    : tcpSocket(door);
  const client = new Client({
    webSocketFactory: () => socket,
    connectHeaders: headersOf({
      'client-id': clientId,
      login: door.login?.user,
      passcode: door.login?.password,
    }),
    reconnectDelay: 0,
    heartbeatIncoming: 0,
    heartbeatOutgoing: 0,
    onConnect: () => state.changed(),
    onStompError: ({ headers }) => end(`${headers.message}`),
    onWebSocketClose: () => end('closed'),
  });
  client.activate();
  await state.until(() => client.connected);

  async function receipted(act: (receipt: string) => void): Promise<void> {
    const receipt = randomUUID();
    let isReceipted = false;
    client.watchForReceipt(receipt, () => {
      isReceipted = true;
      state.changed();
    });
    act(receipt);
    await state.until(() => isReceipted);
  }

  async function subscribe(
    address: string,
    { durable, selector, headers: further }: SubscribeOptions = {},
  ): Promise<PushedInbox> {
    const inbox = new PushedInbox();
    inboxes.push(inbox);
    const headers = headersOf({
      ...further,
      ack: 'client-individual',
      selector,
      'activemq.subscriptionName': durable && 'kept',
    });
    await receipted((receipt) =>
      client.subscribe(address, (message) => inbox.push(incoming(message)), { ...headers, receipt }),
    );
    return inbox;
  }

  return {
    address: (kind, name) => `/${kind}/${name}`,
    send(
      destination,
      { body, persistent, ttlMs, contentType, correlationId, replyTo, properties, ...grouping },
    ) {
      const headers = headersOf({
        ...properties,
        ...groupProperties(grouping),
        persistent,
        expires: ttlMs && Date.now() + ttlMs,
        'content-type': contentType,
        'correlation-id': correlationId,
        'reply-to': replyTo,
      });
      // A NUL in text needs a length, which would make it bytes.
      const hasNul = typeof body === 'string' && body.includes('\0');
      if (hasNul) headers['amq-msg-type'] = 'text';
      const content =
        typeof body === 'string' ? { body, skipContentLengthHeader: !hasNul } : { binaryBody: body };
      return receipted((receipt) =>
        client.publish({ destination, headers: { ...headers, receipt }, ...content }),
      );
    },
    subscribe,
    replyPlace: async () => ({
      address: '/temp-queue/replies',
      inbox: await subscribe('/temp-queue/replies'),
    }),
    close: () => client.deactivate(),
    drop: () => client.deactivate({ force: true }),
  };
};
