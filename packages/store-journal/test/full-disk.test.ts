import { expect, test } from 'vitest';
import { Harness, numbered } from '../../core/test/support/harness.ts';
import { openJournal } from '../src/index.ts';
import { SimulatedDisk } from './simulated-disk.ts';
import { MIB, recordingLog } from './support.ts';

test.each(['expires', 'is rejected'])(
  'a backlog that fills the disk and then %s neither stops the broker nor is lost',
  async (fate) => {
    const disk = Object.assign(new SimulatedDisk(), { capacityBytes: 8 * MIB });
    const log = recordingLog();
    const h = await Harness.start({
      medium: { open: (clock) => openJournal({ directory: 'data', disk, clock, log }) },
    });
    const client = h.connect();
    // A dead letter's reference names its origin, so it is larger than the one that it replaces.
    const address = 'orders.'.repeat(10);
    client.send(address, numbered(20_000), {
      size: 200,
      expiresAt: fate === 'expires' ? h.clock.time + 40_000 : 0,
    });
    await h.clock.advance(45_000);
    const consumer = client.consume(address);
    const pass = async (seconds) => {
      for (let second = 0; second < seconds; second += 5) {
        await h.clock.advance(5000);
        consumer.settleAll('rejected', { cause: 'why not '.repeat(25) });
      }
    };
    await pass(40);
    expect(client.refused.length).toBeGreaterThan(0);
    expect([client.closedBy, log.at('error')]).toEqual([undefined, []]);
    const deadLetters = client.consume('ActiveMQ.DLQ', { autoAck: true });
    await pass(60);
    expect(deadLetters.texts.toSorted()).toEqual(client.confirmed.toSorted());
  },
);
