// The first bytes of each protocol, for tests that write to a bare socket.
import {
  Encoder,
  OPENING_ENCODING,
  writeOffer,
} from '../../../packages/transport-openwire/src/codec/index.ts';

export interface Opening {
  readonly hello: Buffer;
  /** How the broker's reply begins, read as Latin-1. */
  readonly answer: RegExp;
}

export const latin1 = (text: string): Buffer => Buffer.from(text, 'latin1');

const OPENWIRE_OFFER = writeOffer({ ...OPENING_ENCODING, inactivityMs: 0 }, 2 ** 30);
const UPGRADE = 'Upgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Version: 13';

export const OPENINGS: Readonly<Record<string, Opening>> = {
  amqp: { hello: latin1('AMQP\0\x01\0\0'), answer: /^AMQP/ },
  // A CONNACK begins with 0x20.
  mqtt: { hello: latin1('\x10\x0c\0\x04MQTT\x04\x02\0\0\0\0'), answer: /^ .\0\0$/ },
  stomp: { hello: latin1('CONNECT\r\naccept-version:1.2\r\n\r\n\0'), answer: /^CONNECTED\n/ },
  openwire: { hello: new Encoder(OPENING_ENCODING).encode(OPENWIRE_OFFER), answer: /^.{5}ActiveMQ/s },
  http: { hello: latin1('GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n'), answer: /^HTTP\/1.1 200/ },
  ws: {
    hello: latin1(
      `GET / HTTP/1.1\r\nHost: localhost\r\n${UPGRADE}\r\nSec-WebSocket-Key: ${'A'.repeat(22)}==\r\n\r\n`,
    ),
    answer: /^HTTP\/1.1 101/,
  },
};
