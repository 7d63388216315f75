import type { Writer } from '@karere/wire';
import { ESCAPINGS, type Escaping, NUL_REPLACEMENT } from './escaping.ts';
import { NO_BODY } from './frame.ts';

const UTF8_BYTES_PER_UNIT_MAX = 3;

/** Writes the broker's frames. */
export class Output {
  escaping: Escaping = ESCAPINGS['1.0'];
  readonly #writer: Writer;

  constructor(writer: Writer) {
    this.#writer = writer;
  }

  /** A header line with a name of the broker's own, or nothing if there is no value. */
  line(name: string, value: string | undefined): string {
    return value === undefined ? '' : `${name}:${this.escaping.value(value)}\n`;
  }

  /** What a client sends back of a value that it was given, where the version changes it on the way. */
  asEchoed(value: string): string {
    if (this.escaping === ESCAPINGS['1.0']) return this.escaping.value(value).trim();
    return value.includes('\0') ? value.replaceAll('\0', NUL_REPLACEMENT) : value;
  }

  /** The head runs from the command to the blank line. The body must not change afterwards. */
  write(head: string, body: Buffer = NO_BODY): void {
    const writer = this.#writer;
    const start = writer.reserve(head.length * UTF8_BYTES_PER_UNIT_MAX);
    writer.commit(start + writer.buffer.write(head, start));
    if (body.length > 0) writer.write(body);
    const end = writer.reserve(1);
    writer.buffer[end] = 0;
    writer.commit(end + 1);
    writer.endFrame('text');
  }
}
