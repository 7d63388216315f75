import type { ServerResponse } from 'node:http';
import type { Connection, Consumer, Core, Identity, SubscriptionDefinition, Timer } from '@karere/core';
import { EVENT_KEEP_ALIVE_MS } from '../limits.ts';
import { messageJson } from '../message/json-out.ts';
import { Output } from '../server/output.ts';
import { Peer } from '../server/peer.ts';
import type { Taken } from './feed.ts';

/** Messages are taken up to this many bytes for each write. The rest wait in the subscription. */
const WRITE_BYTES = 64 * 1024;
const COMMENT = [':\n\n'];

/** A topic subscription that is written as server-sent events, one for each message. */
export class EventStream {
  readonly #core: Core;
  readonly #response: ServerResponse;
  readonly #output: Output;
  readonly #connection: Connection;
  #consumer: Consumer | undefined;
  #taken: Taken[] = [];
  #takenBytes = 0;
  #isWriting = false;
  #isEnded = false;
  #keepAlive: Timer | undefined;

  constructor(core: Core, identity: Identity, response: ServerResponse) {
    this.#core = core;
    this.#response = response;
    this.#output = new Output(response, core);
    this.#connection = core.connect({ identity }, { congestionChanged: () => {}, closed: () => this.#end() });
  }

  /** Has written nothing if it throws. */
  start(definition: SubscriptionDefinition): void {
    try {
      this.#consumer = this.#connection.subscribe(
        { ...definition, mode: 'presettled' },
        {
          isWritable: () => !this.#isWriting && this.#takenBytes < WRITE_BYTES,
          deliver: (delivery, message) => this.#take({ delivery, message }),
          revoked: () => {},
          closed: () => this.#end(),
        },
      );
    } catch (error) {
      this.#connection.close('released');
      throw error;
    }
    const peer = Peer.of(this.#response.req.socket);
    peer.isStreaming = true;
    peer.watch(() => this.#end());
    // The last header asks nginx not to hold events back.
    this.#response.writeHead(200, {
      'Content-Type': 'text/event-stream',
      Connection: 'close',
      'X-Accel-Buffering': 'no',
    });
    this.#consumer.setCredit(Number.POSITIVE_INFINITY);
    this.#beat();
  }

  #take(taken: Taken): void {
    this.#takenBytes += taken.message.payload.length;
    if (this.#taken.push(taken) > 1) return;
    // Once the dispatcher's run is over, so that all its messages share a write.
    queueMicrotask(() => {
      const pieces = events(this.#taken);
      this.#taken = [];
      this.#takenBytes = 0;
      void this.#write(pieces);
    });
  }

  #beat(): void {
    this.#keepAlive = this.#core.clock.setTimer(EVENT_KEEP_ALIVE_MS, () => this.#beat());
    if (!this.#isWriting && this.#taken.length === 0) void this.#write(COMMENT);
  }

  async #write(pieces: Iterable<string>): Promise<void> {
    if (this.#isEnded) return;
    this.#isWriting = true;
    await this.#output.run((output) => output.write(pieces));
    this.#isWriting = false;
    this.#consumer?.wake();
  }

  #end(): void {
    this.#isEnded = true;
    this.#keepAlive?.cancel();
    this.#connection.close('released');
    // A client drops an event that was cut short.
    if (this.#isWriting) this.#response.destroy();
    else this.#response.end();
  }
}

function* events(taken: readonly Taken[]): Generator<string> {
  for (const { message, delivery } of taken) {
    yield 'data: ';
    yield* messageJson(message, delivery);
    yield '\n\n';
  }
}
