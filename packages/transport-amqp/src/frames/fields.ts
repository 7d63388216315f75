import { Code, isBinary, isList } from '../codec/codes.ts';
import { type Reader, wrongType } from '../codec/reader.ts';
import { descriptorCode } from './descriptors.ts';
import { uint } from './field-checks.ts';

/** Reads the fields of a described list in order. Those left off its end are absent (1.4). */
export class Fields {
  readonly code: number | undefined;
  readonly #reader: Reader;
  #remaining: number;

  /** The bytes must have passed `skipValue`. */
  constructor(reader: Reader, what: string) {
    this.code = descriptorCode(reader.descriptor(what));
    if (!isList(reader.peek())) throw wrongType(what, 'a described list');
    this.#reader = reader;
    this.#remaining = reader.enter();
  }

  uint(what: string): number | undefined {
    return this.#takePresent() ? uint(this.#reader.number(what), what) : undefined;
  }

  flag(what: string): boolean | undefined {
    return this.#takePresent() ? this.#reader.boolean(what) : undefined;
  }

  text(what: string): string | undefined {
    return this.#takePresent() ? this.#reader.text(what) : undefined;
  }

  /** A view on the input. */
  binary(what: string): Buffer | undefined {
    if (!this.#takePresent()) return undefined;
    if (!isBinary(this.#reader.peek())) throw wrongType(what, 'binary');
    return this.#reader.bytes();
  }

  composite<T>(read: (reader: Reader) => T): T | undefined {
    if (!this.#takePresent()) return undefined;
    const start = this.#reader.offset;
    const value = read(this.#reader);
    // `read` may have left some of its own fields unread.
    this.#reader.offset = start;
    this.#reader.skip();
    return value;
  }

  skip(): void {
    if (this.#takePresent()) this.#reader.skip();
  }

  #takePresent(): boolean {
    if (this.#remaining === 0) return false;
    this.#remaining -= 1;
    if (this.#reader.peek() !== Code.null) return true;
    this.#reader.offset += 1;
    return false;
  }
}
