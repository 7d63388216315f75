import { once } from 'node:events';
import { PassThrough } from 'node:stream';
import { expect, test, vi } from 'vitest';
import { lossyDestination } from '../src/output.ts';

test('a log that nobody reads stays bounded, and counts what it drops', async () => {
  const stream = new PassThrough();
  const onLoss = vi.fn();
  const destination = lossyDestination(stream, onLoss);
  const line = 'x'.repeat(1024);
  for (let count = 0; count < 10_000; count++) destination.write(line);
  expect(stream.writableLength).toBeLessThanOrEqual(4 * 2 ** 20);

  let readBytes = 0;
  stream.on('data', (chunk) => {
    readBytes += chunk.length;
  });
  await once(stream, 'drain');
  await once(stream.end(), 'end');
  expect(onLoss.mock.calls).toEqual([[10_000 - readBytes / line.length]]);
});
