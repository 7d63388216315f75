import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { expect, test } from 'vitest';
import { hex, large, received, str } from './messages.ts';

setFlagsFromString('--expose-gc');
const collectGarbage = runInNewContext('gc');

async function heapBytes() {
  await new Promise(setImmediate);
  collectGarbage();
  return process.memoryUsage().heapUsed;
}

const VALUES = 20_000;
// Each is one byte on the wire, and an object once it is decoded.
const zeros = large('d0', VALUES, Buffer.alloc(VALUES, 0x43));
const names = hex(...Array.from({ length: VALUES }, (_, index) => `${str(index.toString(36))}43`));
const properties = (count, items) => [hex('005374'), large('d1', 2 * count, items)];

test.each([
  ['a list in a property', properties(1, Buffer.concat([hex(str('a')), zeros]))],
  ['many properties', properties(VALUES, names)],
  ['a stream body', [hex('005376'), zeros]],
])('a cached message does not hold on to the decoded form of %s', async (_what, sections) => {
  const messages = Array.from({ length: 20 }, () => received(Buffer.concat(sections)));
  const valuesOf = ({ content }) =>
    content.body.items?.length ?? content.properties.get('a')?.value.length ?? content.properties.size;
  const before = await heapBytes();
  expect(messages.map(valuesOf)).toEqual(messages.map(() => VALUES));
  const grown = (await heapBytes()) - before;
  expect(grown).toBeLessThan(5 * messages.length * messages[0].payload.length);
  expect(valuesOf(messages[0])).toBe(VALUES);
});
