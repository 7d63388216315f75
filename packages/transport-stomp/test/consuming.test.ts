import { describe, expect, test } from 'vitest';
import { texts, VERSIONS } from './peer.ts';
import { startServer } from './server.ts';

describe.each(VERSIONS)('STOMP %s', (version) => {
  test('ack:client covers all earlier messages, and the rest come back flagged', async () => {
    const { client } = await startServer();
    const first = await client(version);
    await first.sendAll('/queue/q', ['a', 'b', 'c', 'd'], { persistent: true });
    await first.subscribe('/queue/q', { ack: 'client' });
    await first.ack((await first.take(4))[1]);
    await first.request('DISCONNECT');
    const rest = await (await client(version)).browse('/queue/q');
    expect(rest.map(({ text, headers }) => [text, headers.redelivered])).toEqual([
      ['c', 'true'],
      ['d', 'true'],
    ]);
  });

  test('ack:auto consumes what it delivers', async () => {
    const peer = await (await startServer()).client(version);
    await peer.sendAll('/queue/q', ['a', 'b']);
    await peer.subscribe('/queue/q');
    expect(texts(await peer.take(2))).toEqual(['a', 'b']);
    await peer.request('UNSUBSCRIBE', { id: 's' });
    expect(await peer.browse('/queue/q')).toEqual([]);
  });
});
