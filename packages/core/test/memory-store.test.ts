import { expect, test } from 'vitest';
import { MemoryStore } from '../src/index.ts';
import { describeStoreContract, payloadOf, remove, sendMany } from './store-contract.ts';

describeStoreContract('the memory store', (bytesMax) => {
  const store = new MemoryStore({ bytesMax });
  return async () => store;
});

test('empty payloads count against the limit, and give all their room back', async () => {
  const store = new MemoryStore({ bytesMax: 100_000 });
  await store.write(sendMany(1, 1, 1000, 0));
  expect(store.freeBytes).toBe(52_000);
  await store.write([remove(1, 1, 1000)]);
  expect(store.freeBytes).toBe(100_000);
});

test('old messages stay whole while the memory around them is freed', async () => {
  const store = new MemoryStore();
  const kept = Array.from({ length: 50 }, (_, index) => 1 + index * 100);
  for (const id of kept) await store.write([...sendMany(1, id, 100, 1000), remove(1, id + 1, id + 99)]);
  expect(await store.read(kept)).toEqual(kept.map((id) => payloadOf(id, 1000)));
});
