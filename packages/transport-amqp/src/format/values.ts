// AMQP values as JMS types, and back.

import type { Value } from '@karere/core';
import type { AmqpValue } from '../codec/reader.ts';
import type { Writer } from '../codec/writer.ts';

const LONG_MAX = 2n ** 63n - 1n;

export function toValue(item: AmqpValue): Value {
  if (item === null || typeof item === 'boolean') return item;
  switch (item.type) {
    case 'byte':
    case 'short':
    case 'int':
    case 'float':
    case 'double':
      return { type: item.type, value: item.value };
    case 'ubyte':
      return { type: 'short', value: item.value };
    case 'ushort':
      return { type: 'int', value: item.value };
    case 'uint':
      return { type: 'long', value: BigInt(item.value) };
    case 'ulong':
    case 'long':
    case 'timestamp':
      if (item.value > LONG_MAX) return { type: 'double', value: Number(item.value) };
      return { type: 'long', value: item.value };
    case 'char':
      return { type: 'char', value: item.value };
    case 'string':
    case 'symbol':
    case 'binary':
    case 'decimal':
      return item.value;
    case 'uuid':
      return uuidText(item.value);
    case 'list':
    case 'array':
      return { type: 'list', value: item.value.map(toValue) };
    case 'map':
      return { type: 'map', value: toEntries(item.value) };
    case 'described':
      return toValue(item.value);
  }
}

/** JMS names are strings, so other keys become text. One that is a list or a map is left out. */
export function toEntries(items: readonly AmqpValue[]): Map<string, Value> {
  const entries = new Map<string, Value>();
  for (let index = 0; index < items.length; index += 2) {
    const name = keyText(toValue(items[index] as AmqpValue));
    if (name !== undefined) entries.set(name, toValue(items[index + 1] as AmqpValue));
  }
  return entries;
}

function keyText(key: Value): string | undefined {
  if (key === null || typeof key !== 'object') return String(key);
  if (Buffer.isBuffer(key)) return key.toString('hex');
  return key.type === 'list' || key.type === 'map' ? undefined : String(key.value);
}

export function uuidText(bytes: Buffer): string {
  return bytes.toString('hex').replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
}

export function writeValue(writer: Writer, item: Value): void {
  if (item === null) writer.null();
  else if (typeof item === 'boolean') writer.boolean(item);
  else if (typeof item === 'string') writer.string(item);
  else if (Buffer.isBuffer(item)) writer.binary(item);
  else if (item.type === 'long') writer.bigint('long', item.value);
  else if (item.type === 'char') writer.char(item.value);
  else if (item.type === 'list') writeList(writer, item.value);
  else if (item.type === 'map') writeMap(writer, item.value);
  else if (item.type === 'float') writer.float(item.value);
  else if (item.type === 'double') writer.double(item.value);
  else writer.integer(item.type, item.value);
}

export function writeList(writer: Writer, items: readonly Value[]): void {
  const mark = writer.begin('list');
  for (const item of items) writeValue(writer, item);
  writer.end(mark, items.length);
}

export function writeMap(writer: Writer, entries: ReadonlyMap<string, Value>): void {
  const mark = writer.begin('map');
  writeEntries(writer, entries);
  writer.end(mark, 2 * entries.size);
}

export function writeEntries(writer: Writer, entries: ReadonlyMap<string, Value>): void {
  for (const [name, value] of entries) {
    writer.string(name);
    writeValue(writer, value);
  }
}
