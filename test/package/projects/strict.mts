import { type BrokerOptions, startBroker } from 'karere';
import { type Connection, connect, KarereError, type Message, typed } from 'karere/client';

const options: BrokerOptions = {
  limits: { messageSize: '1 MiB' },
  policies: [{ queue: 'a', redelivery: { max: 1 } }],
};

function describe(message: Message): string {
  return message.kind === 'text' ? message.body.toUpperCase() : message.kind;
}

export function mistakes(connection: Connection, message: Message, error: KarereError): unknown[] {
  return [
    // @ts-expect-error: there is no such key.
    startBroker({ limits: { mesageSize: 1 } }),
    // @ts-expect-error: there is no such mode.
    connection.createSession({ mode: 'manual' }),
    // @ts-expect-error: a number is no body.
    message.reply(7),
    // @ts-expect-error: a Java object is no property.
    message.reply('', { properties: { a: typed('object', new Uint8Array()) } }),
    // @ts-expect-error: the kind is not known yet.
    message.body.length,
    // @ts-expect-error: there is no such code.
    error.code === 'UNKNOWN',
  ];
}

await using broker = await startBroker(options);
await using connection = await connect(broker.url(), { signal: AbortSignal.timeout(60_000) });
await using session = connection.createSession({ mode: 'individual' });
await using queue = await connection.createTemporaryQueue();
await using consumer = await session.createConsumer(queue);
await session.send(queue, 'strict', { properties: { size: typed('short', 1), id: 1n } });
for await (const message of consumer) {
  await message.acknowledge();
  console.log(
    describe(message),
    await session.commit().catch((error) => error instanceof KarereError && error.code),
  );
  break;
}
