// Typed values, as properties, map bodies and stream bodies hold them: a type code, then the value.

import type { Value } from '@karere/core';
import { STRING_BYTES_MAX } from './encoder.ts';
import { CodecError } from './error.ts';
import { readText, textBytes } from './modified-utf8.ts';
import { Scratch } from './scratch.ts';

const CODE = {
  null: 0,
  boolean: 1,
  byte: 2,
  char: 3,
  short: 4,
  int: 5,
  long: 6,
  double: 7,
  float: 8,
  string: 9,
  bytes: 10,
  map: 11,
  list: 12,
  bigString: 13,
} as const;

export const VALUE_DEPTH_MAX = 32;
export const BODY_VALUES_MAX = 1_000_000;
/** Java's own choice between the two kinds of string. */
const SMALL_STRING_BYTES_MAX = 8190;

class ValueReader {
  position = 0;
  readonly #input: Buffer;
  readonly #valuesMax: number;
  #values = 0;

  constructor(input: Buffer, valuesMax: number) {
    this.#input = input;
    this.#valuesMax = valuesMax;
  }

  /** A negative count stands for a null map. */
  count(): number {
    return this.#input.readInt32BE(this.#take(4));
  }

  name(): string {
    return this.#text(this.#input.readUInt16BE(this.#take(2)));
  }

  map(depth: number): Map<string, Value> {
    const entries = new Map<string, Value>();
    for (let left = this.count(); left > 0; left--) entries.set(this.name(), this.value(depth));
    return entries;
  }

  value(depth: number): Value {
    if (depth > VALUE_DEPTH_MAX) throw new CodecError(`Values are nested more than ${VALUE_DEPTH_MAX} deep`);
    if (++this.#values > this.#valuesMax)
      throw new CodecError(`There are more than ${this.#valuesMax} values`);
    const input = this.#input;
    const code = input[this.#take(1)];
    switch (code) {
      case CODE.null:
        return null;
      case CODE.boolean:
        return input[this.#take(1)] !== 0;
      case CODE.byte:
        return { type: 'byte', value: input.readInt8(this.#take(1)) };
      case CODE.char:
        return { type: 'char', value: String.fromCharCode(input.readUInt16BE(this.#take(2))) };
      case CODE.short:
        return { type: 'short', value: input.readInt16BE(this.#take(2)) };
      case CODE.int:
        return { type: 'int', value: input.readInt32BE(this.#take(4)) };
      case CODE.long:
        return { type: 'long', value: input.readBigInt64BE(this.#take(8)) };
      case CODE.double:
        return { type: 'double', value: input.readDoubleBE(this.#take(8)) };
      case CODE.float:
        return { type: 'float', value: input.readFloatBE(this.#take(4)) };
      case CODE.string:
        return this.name();
      case CODE.bigString:
        return this.#text(this.count() >>> 0);
      case CODE.bytes:
        return input.subarray(this.#take(this.count() >>> 0), this.position);
      case CODE.map:
        return { type: 'map', value: this.map(depth + 1) };
      case CODE.list:
        return { type: 'list', value: this.#list(depth + 1) };
      default:
        throw new CodecError(`The value type ${code} is unknown`);
    }
  }

  #list(depth: number): Value[] {
    const items: Value[] = [];
    for (let left = this.count(); left > 0; left--) items.push(this.value(depth));
    return items;
  }

  #text(bytes: number): string {
    return readText(this.#input, this.#take(bytes), this.position);
  }

  #take(bytes: number): number {
    const start = this.position;
    this.position += bytes;
    if (this.position > this.#input.length) throw new CodecError('A value is cut short');
    return start;
  }
}

/** Byte arrays in the result share the input's memory. Throws `CodecError`. */
export function readMap(input: Buffer, valuesMax = BODY_VALUES_MAX): Map<string, Value> {
  return new ValueReader(input, valuesMax).map(0);
}

export function readStream(input: Buffer): Value[] {
  const reader = new ValueReader(input, BODY_VALUES_MAX);
  const items: Value[] = [];
  while (reader.position < input.length) items.push(reader.value(0));
  return items;
}

export function writeMap(entries: ReadonlyMap<string, Value>): Buffer {
  const output = new Scratch(256);
  output.int(entries.size);
  writeEntries(output, entries, true);
  return output.view();
}

export function writeStream(items: readonly Value[]): Buffer {
  const output = new Scratch(256);
  for (const item of items) writeValue(output, item, false);
  return output.view();
}

/** A copy of a map in which the entries that stay keep their bytes. */
export function amendMap(
  input: Buffer | null,
  removed: ReadonlySet<string>,
  added: ReadonlyMap<string, Value>,
): Buffer {
  if (input === null) return writeMap(added);
  const reader = new ValueReader(input, Number.POSITIVE_INFINITY);
  const output = new Scratch(input.length + 256);
  let count = added.size;
  output.extend(4);
  for (let left = reader.count(); left > 0; left--) {
    const start = reader.position;
    const name = reader.name();
    reader.value(0);
    if (removed.has(name)) continue;
    output.bytes(input.subarray(start, reader.position));
    count++;
  }
  writeEntries(output, added, true);
  output.buffer.writeInt32BE(count, 0);
  return output.view();
}

function writeEntries(output: Scratch, entries: ReadonlyMap<string, Value>, isOutermost: boolean): void {
  for (const [name, value] of entries) {
    const bytes = textBytes(name, STRING_BYTES_MAX);
    output.short(bytes.length);
    output.bytes(bytes);
    writeValue(output, value, isOutermost);
  }
}

/** The Java client reads the strings of an outermost map as standard UTF-8, and all others as modified. */
function writeValue(output: Scratch, value: Value, isStandardUtf8: boolean): void {
  if (value === null) {
    output.byte(CODE.null);
  } else if (typeof value === 'boolean') {
    output.byte(CODE.boolean);
    output.byte(Number(value));
  } else if (typeof value === 'string') {
    const bytes = isStandardUtf8 ? Buffer.from(value) : textBytes(value);
    writeSized(output, bytes.length > SMALL_STRING_BYTES_MAX ? CODE.bigString : CODE.string, bytes);
  } else if (Buffer.isBuffer(value)) {
    writeSized(output, CODE.bytes, value);
  } else if (value.type === 'char' && value.value.length !== 1) {
    // Java's char cannot hold an astral character.
    writeValue(output, value.value, isStandardUtf8);
  } else {
    output.byte(CODE[value.type]);
    writeTyped(output, value);
  }
}

function writeSized(output: Scratch, code: number, bytes: Buffer): void {
  output.byte(code);
  if (code === CODE.string) output.short(bytes.length);
  else output.int(bytes.length);
  output.bytes(bytes);
}

function writeTyped(output: Scratch, value: Extract<Value, { type: string }>): void {
  switch (value.type) {
    case 'byte':
    case 'short':
    case 'int':
      output[value.type](value.value);
      break;
    case 'char':
      output.short(value.value.charCodeAt(0));
      break;
    case 'long':
      output.int(Number(BigInt.asIntN(32, value.value >> 32n)));
      output.int(Number(BigInt.asIntN(32, value.value)));
      break;
    case 'float': {
      const start = output.extend(4);
      output.buffer.writeFloatBE(value.value, start);
      break;
    }
    case 'double': {
      const start = output.extend(8);
      output.buffer.writeDoubleBE(value.value, start);
      break;
    }
    case 'map':
      output.int(value.value.size);
      writeEntries(output, value.value, false);
      break;
    case 'list':
      output.int(value.value.length);
      for (const item of value.value) writeValue(output, item, false);
  }
}
