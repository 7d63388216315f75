import { appendFileSync, cpSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import rhea from 'rhea';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { Client } from '../support/amqp-client.ts';
import {
  bodiesOf,
  connectTo,
  idsOf,
  ownBroker,
  padded,
  persistent,
  range,
  transient,
} from '../support/amqp-fixture.ts';
import { type BrokerProcess, startBroker } from '../support/broker-process.ts';
import { temporaryFolder } from '../support/commands.ts';
import { checkpointOf, segmentsOf } from '../support/journal-files.ts';

const KIB = 1024;
const MIB = 1024 * KIB;
const FIRST_WRITE_OFFSET = 56;
const SMALL_SEGMENTS = { journal: { segmentSize: '1 MiB' } };
const eventually = (check) => vi.waitFor(check, { timeout: 60_000 });

describe.each(['stop', 'kill'])('after a %s', (how) => {
  test('persistent messages are back with their priorities and delays, and nothing else is', async () => {
    const broker = await ownBroker();
    const client = await connectTo(broker);
    await client.send('kept', [...persistent(['acknowledged', 'low']), ...transient(['gone'])]);
    const receiver = await client.receiver('kept', { receipts: true });
    const [acknowledged] = await receiver.consume(1);
    await client.send('kept', [{ body: 'high', durable: true, priority: 9 }]);
    const due = Date.now() + 2000;
    const at = (time) => ({ 'x-opt-delivery-time': rhea.types.wrap_long(time) });
    await client.send('delayed', [
      { body: 'in an hour', durable: true, message_annotations: at(due + 3_600_000) },
      { body: 'soon', durable: true, message_annotations: at(due) },
    ]);
    const temporary = await client.temporary('temporary-queue');
    await temporary.send({ body: 'temporary', durable: true });
    await receiver.until(() => acknowledged.isSettledByBroker);

    expect(await broker[how]()).toBe(how === 'stop' ? 0 : undefined);
    const again = await connectTo(await broker.restart());
    expect(bodiesOf(await again.empty('kept'))).toEqual(['high', 'low']);
    await expect(again.receiver(temporary.address)).rejects.toThrow(/^amqp:not-found/);
    const delayed = await again.receiver('delayed');
    expect((await delayed.next()).body).toBe('soon');
    expect(Date.now()).toBeGreaterThanOrEqual(due);
    expect(await delayed.drain()).toEqual([]);
  });
});

test('the memory store carries persistent messages, until a restart', async () => {
  const broker = await ownBroker({ config: { store: 'memory', limits: { cache: '1 MiB' } } });
  const client = await connectTo(broker);
  await client.send('volatile', padded(range(3000), KIB));
  expect(idsOf(await (await client.receiver('volatile')).consume(2900))).toEqual(range(2900));
  expect(await (await connectTo(await broker.restart())).empty('volatile')).toEqual([]);
});

test('a few unread messages pin no journal files', async () => {
  const broker = await ownBroker({ config: SMALL_SEGMENTS });
  const client = await connectTo(broker);
  const [busy, unread] = [await client.sender('busy'), await client.sender('unread')];
  const receiver = await client.receiver('busy');
  const messages = padded(range(500), KIB).map((message) => rhea.message.encode(message));
  for (const round of range(100)) {
    await Promise.all([busy.sendAll(messages), unread.sendAll(padded([round], KIB)), receiver.consume(500)]);
  }
  await client.roundTrip();
  await eventually(() => expect(segmentsOf(broker.data).length).toBeLessThanOrEqual(5));
  const again = await connectTo(await broker.restart());
  expect(idsOf(await again.empty('unread'))).toEqual(range(100));
  expect(await again.empty('busy')).toEqual([]);
});

test('at a 10 MB disk limit sends wait, acknowledgements work, and sending resumes', async () => {
  const broker = await ownBroker({ config: { ...SMALL_SEGMENTS, limits: { disk: '10 MiB' } } });
  const [producer, consumer] = [await connectTo(broker), await connectTo(broker)];
  const sender = await producer.sender('bounded');
  let [confirmed, consumed, mostHeld, mostDiskBytes] = [0, 0, 0, 0];
  const sending = Promise.all(
    padded(range(1500), 20 * KIB).map((message) => sender.send(message).then(() => confirmed++)),
  );
  await broker.waitForLog(({ msg }) => /journal is nearly full/.test(msg));

  const receiver = await consumer.receiver('bounded');
  while (consumed < 1500) {
    mostHeld = Math.max(mostHeld, confirmed - consumed);
    const sizes = segmentsOf(broker.data).map((file) => statSync(file, { throwIfNoEntry: false })?.size ?? 0);
    mostDiskBytes = Math.max(
      mostDiskBytes,
      sizes.reduce((sum, size) => sum + size),
    );
    expect(idsOf(await receiver.consume(10))).toEqual(range(10, consumed));
    consumed += 10;
  }
  await sending;
  expect(mostHeld * 20 * KIB).toBeLessThanOrEqual(10 * MIB);
  expect(mostDiskBytes).toBeLessThanOrEqual(10 * MIB);
});

describe('a store of 1,000 messages', () => {
  let original: BrokerProcess;
  beforeAll(async () => {
    original = await startBroker({ config: SMALL_SEGMENTS });
    const client = await Client.connect(original.port());
    for (const step of range(20)) await client.send('stored', padded(range(50, step * 50), 2500));
    await client.close();
    await original.stop();
  });
  afterAll(() => original?.dispose());

  function copy() {
    const data = temporaryFolder();
    cpSync(original.data, data, { recursive: true });
    return data;
  }

  /** Segments are preallocated, so their data ends where only zeros follow. */
  function lastWritten(data) {
    const file = segmentsOf(data).findLast((segment) => readFileSync(segment).includes('999;999;'));
    const bytes = readFileSync(file);
    return { file, bytes, end: bytes.findLastIndex((byte) => byte !== 0) + 1 };
  }

  /** Flips one bit in the middle segment, the one that holds message 500. */
  function flip(data, offsetIn) {
    const file = segmentsOf(data).find((segment) => readFileSync(segment).includes('500;500;'));
    const bytes = readFileSync(file);
    bytes[offsetIn(bytes)] ^= 1;
    writeFileSync(file, bytes);
    return { file, bytes };
  }

  test.each([
    [
      'half a record after its last',
      (data) => {
        const { file, bytes, end } = lastWritten(data);
        bytes.copy(bytes, end + 64, end - 2000, end - 1000);
        writeFileSync(file, bytes);
      },
    ],
    ['4 KiB of zeros appended', (data) => appendFileSync(lastWritten(data).file, Buffer.alloc(4 * KIB))],
    [
      'an index of zeros',
      (data) => writeFileSync(checkpointOf(data), Buffer.alloc(statSync(checkpointOf(data)).size)),
    ],
    ['no index', (data) => rmSync(checkpointOf(data))],
  ])('with %s starts at the first try, with all of them', async (_, damage) => {
    const data = copy();
    damage(data);
    const client = await connectTo(await ownBroker({ config: SMALL_SEGMENTS, data }));
    await client.send('stored', padded([1000], 2500));
    expect(idsOf(await client.empty('stored'))).toEqual(range(1001));
  });

  test('with a damaged write to replay does not start, names file and offset, and keeps the file', async () => {
    const data = copy();
    const { file, bytes } = flip(data, () => FIRST_WRITE_OFFSET + 20);
    rmSync(checkpointOf(data));
    const start = ownBroker({ config: SMALL_SEGMENTS, data });
    await expect(start).rejects.toThrow(`${file} is damaged at offset ${FIRST_WRITE_OFFSET}`);
    expect(readFileSync(file).equals(bytes)).toBe(true);
  });

  test.each(['with', 'without'])(
    '%s its index delivers all but a message with a flipped byte, and says where that is',
    async (index) => {
      const data = copy();
      const { file, bytes } = flip(data, (segment) => segment.indexOf('500;500;') + 100);
      if (index === 'without') rmSync(checkpointOf(data));
      const broker = await ownBroker({ config: SMALL_SEGMENTS, data });
      expect(idsOf(await (await connectTo(broker)).empty('stored'))).toEqual(range(1000).toSpliced(500, 1));
      const { offset, keptAs } = await broker.waitForLog((record) => record.file === file);
      expect(bytes.indexOf('500;500;', offset) - offset).toBeLessThan(200);
      expect(readFileSync(keptAs).equals(bytes)).toBe(true);
    },
  );
});
