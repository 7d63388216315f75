import { MemoryBudget } from '@karere/core';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Reader } from '../src/reader.ts';
import { sized, sizedFrameEnd } from './support.ts';

const lineEnd = (input, offset) => input.indexOf('\n', offset) + 1 || input.length + 1;

function startReader(frameEnd, memory = new MemoryBudget(2 ** 30)) {
  const state = { frames: [], allowed: Number.POSITIVE_INFINITY, memory };
  const consumer = {
    wantsFrame: () => state.frames.length < state.allowed,
    readFrame(input, offset) {
      const end = frameEnd(input, offset);
      if (end <= input.length) state.frames.push(input.subarray(offset, end));
      return end;
    },
  };
  return Object.assign(state, { reader: new Reader(consumer, memory, 100) });
}

test.each([
  ['sized', sized, sizedFrameEnd],
  ['delimited', (text) => Buffer.from(`${text}\n`), lineEnd],
])('%s frames come whole, once and in order, however they are split and paused', (_, encode, frameEnd) => {
  const steps = fc.array(fc.tuple(fc.integer({ min: 1, max: 90 }), fc.nat(4)), { minLength: 1 });
  const property = fc.property(fc.array(fc.string({ maxLength: 60, size: 'max' })), steps, (texts, cuts) => {
    const state = startReader(frameEnd);
    state.reader.endHandshake(1000);
    state.allowed = 0;
    const input = Buffer.concat(texts.map(encode));
    for (let offset = 0, step = 0; offset < input.length; step++) {
      const [bytes, more] = cuts[step % cuts.length];
      state.reader.push(input.subarray(offset, offset + bytes));
      offset += bytes;
      state.allowed += more;
      if (more > 0) state.reader.resume();
    }
    state.allowed = texts.length;
    state.reader.resume();
    expect(state.frames).toEqual(texts.map(encode));
    expect(state.memory.usedBytes).toBe(0);
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test('a large frame in small chunks is charged as it arrives, and moved few times', () => {
  const { reader, memory, frames } = startReader(sizedFrameEnd);
  reader.endHandshake(2 ** 24);
  const input = sized(Buffer.alloc(1_000_000));
  const sizes = new Set();
  for (let offset = 0; offset < input.length; offset += 100) {
    reader.push(input.subarray(offset, offset + 100));
    if (memory.usedBytes > 1.5 * (offset + 100)) throw new Error(`${memory.usedBytes} held at ${offset}`);
    sizes.add(memory.usedBytes);
  }
  expect(sizes.size).toBeGreaterThan(10);
  expect(sizes.size).toBeLessThan(30);
  expect(frames[0].equals(input)).toBe(true);
});

test('a declared size past the limit is refused before its bytes come', () => {
  const { reader } = startReader(sizedFrameEnd);
  reader.endHandshake(1000);
  expect(() => reader.push(Buffer.from('ffffffff', 'hex'))).toThrow('larger than the limit of 1000 bytes');
});

test('before login all frames share one allowance, and the one that passes it is not handled', () => {
  const { reader, frames } = startReader(lineEnd);
  expect(() => reader.push(Buffer.from(`${'x'.repeat(39)}\n`.repeat(3)))).toThrow(
    '100 bytes came before login',
  );
  expect(frames).toHaveLength(2);
});

test('a partial frame that the memory budget cannot hold is refused', () => {
  const { reader, memory } = startReader(lineEnd, new MemoryBudget(50));
  reader.push(Buffer.alloc(40));
  expect(() => reader.push(Buffer.alloc(40))).toThrow(expect.objectContaining({ code: 'MEMORY_EXHAUSTED' }));
  reader.clear();
  expect(memory.usedBytes).toBe(0);
});
