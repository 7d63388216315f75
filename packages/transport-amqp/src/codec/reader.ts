import {
  Code,
  FIRST_COMPOUND_CODE,
  FIRST_SIZED_CODE,
  isMap,
  isText,
  sizeAt,
  uint32At,
  widthOf,
} from './codes.ts';
import { AmqpDecodeError } from './error.ts';

type NumberType = 'ubyte' | 'ushort' | 'uint' | 'byte' | 'short' | 'int' | 'float' | 'double';

/** A value with its AMQP type. Buffers are views on the input. */
export type AmqpValue =
  | null
  | boolean
  | { readonly type: NumberType; readonly value: number }
  | { readonly type: 'ulong' | 'long' | 'timestamp'; readonly value: bigint }
  | { readonly type: 'string' | 'symbol' | 'char'; readonly value: string }
  | { readonly type: 'binary' | 'uuid' | 'decimal'; readonly value: Buffer }
  /** A map's keys and values alternate. The elements of an array come without their descriptor. */
  | { readonly type: 'list' | 'array' | 'map'; readonly value: readonly AmqpValue[] }
  | { readonly type: 'described'; readonly descriptor: AmqpValue; readonly value: AmqpValue };

const TWO_TO_32 = 2 ** 32;
const CODE_POINT_MAX = 0x10ffff;

/**
 * A cursor over bytes that `skipValue` has passed; it checks no bounds itself. The methods that take
 * `what` give undefined for null, and throw an AmqpDecodeError that names `what` for a wrong type.
 */
export class Reader {
  readonly buffer: Buffer;
  offset: number;

  constructor(buffer: Buffer, offset = 0) {
    this.buffer = buffer;
    this.offset = offset;
  }

  /** The format code of the next value. */
  peek(): number {
    return this.buffer[this.offset] as number;
  }

  /** Passes a value without looking inside. */
  skip(): void {
    let code = this.buffer[this.offset++] as number;
    while (code === Code.described) {
      this.skip();
      code = this.buffer[this.offset++] as number;
    }
    this.#pass(code);
  }

  /** The next value as it is encoded. */
  encoded(): Buffer {
    const start = this.offset;
    this.skip();
    return this.buffer.subarray(start, this.offset);
  }

  /** Moves to the first item of the list or map that comes next, and gives their count; 0 for null. */
  enter(): number {
    const code = this.buffer[this.offset++] as number;
    if (code < FIRST_COMPOUND_CODE) return 0;
    const width = widthOf(code);
    this.offset += 2 * width;
    return sizeAt(this.buffer, this.offset - width, width);
  }

  /** Moves to the value that is described, and gives the descriptor's code or symbol. */
  descriptor(what: string): number | string {
    if (this.buffer[this.offset++] !== Code.described) throw wrongType(what, 'a described value');
    const code = this.peek();
    if (code === Code.smallUlong) {
      this.offset += 2;
      return this.buffer[this.offset - 1] as number;
    }
    if (code === Code.ulong || code === Code.ulong0) return this.number(what) as number;
    if (isText(code)) return this.text(what) as string;
    throw wrongType(what, 'described by a ulong or a symbol');
  }

  boolean(what: string): boolean | undefined {
    const code = this.buffer[this.offset++];
    if (code === Code.null) return undefined;
    if (code === Code.boolean) return this.buffer[this.offset++] !== 0;
    if (code === Code.true || code === Code.false) return code === Code.true;
    throw wrongType(what, 'a boolean');
  }

  /** Any number or timestamp, rounded if it is past 2^53. */
  number(what: string): number | undefined {
    const code = this.buffer[this.offset++] as number;
    if (code === Code.null) return undefined;
    const value = this.#numberAt(code, this.offset);
    if (value === undefined) throw wrongType(what, 'a number');
    this.offset += widthOf(code);
    return value;
  }

  /** A string or a symbol. */
  text(what: string): string | undefined {
    const code = this.buffer[this.offset++] as number;
    if (code === Code.null) return undefined;
    if (!isText(code)) throw wrongType(what, 'a string');
    const start = this.#pass(code);
    return this.buffer.toString('utf8', start, this.offset);
  }

  /** Passes the next value if it is a string or a symbol of exactly these bytes. */
  takeText(expected: Buffer): boolean {
    const { buffer, offset } = this;
    const code = buffer[offset] as number;
    if (!isText(code)) return false;
    const width = widthOf(code);
    if (sizeAt(buffer, offset + 1, width) !== expected.length) return false;
    const start = offset + 1 + width;
    // From the end, since names share their beginnings.
    for (let index = expected.length - 1; index >= 0; index--) {
      if (buffer[start + index] !== expected[index]) return false;
    }
    this.offset = start + expected.length;
    return true;
  }

  /** A view on the content of the binary, string or symbol that comes next; empty for null. */
  bytes(): Buffer {
    const start = this.#pass(this.buffer[this.offset++] as number);
    return this.buffer.subarray(start, this.offset);
  }

  read(): AmqpValue {
    const code = this.buffer[this.offset++] as number;
    if (code !== Code.described) return this.#readData(code);
    return { type: 'described', descriptor: this.read(), value: this.read() };
  }

  /** Passes what follows a format code, and gives the offset of its content. */
  #pass(code: number): number {
    const start = this.offset;
    const width = widthOf(code);
    if (code < FIRST_SIZED_CODE) {
      this.offset = start + width;
      return start;
    }
    this.offset = start + width + sizeAt(this.buffer, start, width);
    return start + width;
  }

  #numberAt(code: number, at: number): number | undefined {
    const { buffer } = this;
    switch (code) {
      case Code.uint0:
      case Code.ulong0:
        return 0;
      case Code.ubyte:
      case Code.smallUint:
      case Code.smallUlong:
        return buffer[at];
      case Code.byte:
      case Code.smallInt:
      case Code.smallLong:
        return buffer.readInt8(at);
      case Code.ushort:
        return buffer.readUInt16BE(at);
      case Code.short:
        return buffer.readInt16BE(at);
      case Code.uint:
        return buffer.readUInt32BE(at);
      case Code.int:
        return buffer.readInt32BE(at);
      case Code.float:
        return buffer.readFloatBE(at);
      case Code.double:
        return buffer.readDoubleBE(at);
      case Code.ulong:
        return uint32At(buffer, at) * TWO_TO_32 + uint32At(buffer, at + 4);
      case Code.long:
      case Code.timestamp:
        return (uint32At(buffer, at) | 0) * TWO_TO_32 + uint32At(buffer, at + 4);
      default:
        return undefined;
    }
  }

  #readData(code: number): AmqpValue {
    if (code >= FIRST_COMPOUND_CODE) return this.#readCompound(code);
    const { buffer } = this;
    const at = this.#pass(code);
    const numberType = NUMBER_TYPES.get(code);
    if (numberType !== undefined) return { type: numberType, value: this.#numberAt(code, at) as number };
    switch (code) {
      case Code.null:
        return null;
      case Code.true:
      case Code.false:
        return code === Code.true;
      case Code.boolean:
        return buffer[at] !== 0;
      case Code.list0:
        return { type: 'list', value: [] };
      case Code.ulong0:
      case Code.smallUlong:
        return { type: 'ulong', value: BigInt(this.#numberAt(code, at) as number) };
      case Code.smallLong:
        return { type: 'long', value: BigInt(buffer.readInt8(at)) };
      case Code.ulong:
        return { type: 'ulong', value: buffer.readBigUInt64BE(at) };
      case Code.long:
      case Code.timestamp:
        return { type: code === Code.long ? 'long' : 'timestamp', value: buffer.readBigInt64BE(at) };
      case Code.char: {
        const point = buffer.readUInt32BE(at);
        return { type: 'char', value: point > CODE_POINT_MAX ? '\ufffd' : String.fromCodePoint(point) };
      }
      case Code.string8:
      case Code.string32:
        return { type: 'string', value: buffer.toString('utf8', at, this.offset) };
      case Code.symbol8:
      case Code.symbol32:
        return { type: 'symbol', value: buffer.toString('utf8', at, this.offset) };
      case Code.binary8:
      case Code.binary32:
        return { type: 'binary', value: buffer.subarray(at, this.offset) };
      default:
        return { type: code === Code.uuid ? 'uuid' : 'decimal', value: buffer.subarray(at, this.offset) };
    }
  }

  #readCompound(code: number): AmqpValue {
    const width = widthOf(code);
    const count = sizeAt(this.buffer, this.offset + width, width);
    this.offset += 2 * width;
    const items: AmqpValue[] = [];
    if (code < Code.array8) {
      while (items.length < count) items.push(this.read());
      return { type: isMap(code) ? 'map' : 'list', value: items };
    }
    let elementCode = this.buffer[this.offset++] as number;
    while (elementCode === Code.described) {
      this.skip();
      elementCode = this.buffer[this.offset++] as number;
    }
    while (items.length < count) items.push(this.#readData(elementCode));
    return { type: 'array', value: items };
  }
}

const NUMBER_TYPES = new Map<number, NumberType>([
  [Code.ubyte, 'ubyte'],
  [Code.ushort, 'ushort'],
  [Code.uint0, 'uint'],
  [Code.smallUint, 'uint'],
  [Code.uint, 'uint'],
  [Code.byte, 'byte'],
  [Code.short, 'short'],
  [Code.smallInt, 'int'],
  [Code.int, 'int'],
  [Code.float, 'float'],
  [Code.double, 'double'],
]);

export function wrongType(what: string, expected: string): AmqpDecodeError {
  return new AmqpDecodeError(`${what} must be ${expected}`);
}
