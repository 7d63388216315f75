import type { Duplex } from 'node:stream';
import type { Core } from '@karere/core';
import { type Acceptor, handOver } from './acceptor.ts';
import { ByteCollector } from './byte-collector.ts';
import { loginMsLeft } from './channel.ts';
import { type Protocol, startsWithAny } from './protocol.ts';

export interface Route<Stream extends Duplex> {
  readonly detect: Protocol['detect'];
  readonly acceptor: Acceptor<Stream>;
}

const METHODS = ['GET ', 'POST ', 'DELETE ', 'HEAD ', 'OPTIONS ', 'PUT ', 'PATCH '];
/** Node's own limit on the head of a request. */
const HEAD_BYTES_MAX = 16 * 1024;

export function detectHttp(head: Buffer): boolean | undefined {
  return startsWithAny(head, METHODS);
}

/** Waits for the whole head of a GET, since any of its lines may ask for the upgrade. */
export function detectUpgrade(head: Buffer): boolean | undefined {
  const isGet = startsWithAny(head, ['GET ']);
  if (!isGet) return isGet;
  const text = head.toString('latin1', 0, HEAD_BYTES_MAX);
  const end = text.search(/\n\r?\n/);
  if (end < 0) return head.length < HEAD_BYTES_MAX ? undefined : false;
  return /\nupgrade:[ \t]*websocket/i.test(text.slice(0, end));
}

/** Gives a stream to the first route that knows its first bytes, once all earlier ones have declined. */
export class Detector<Stream extends Duplex> implements Acceptor<Stream> {
  readonly #routes: readonly Route<Stream>[];
  readonly #core: Core;
  readonly #undecided = new Set<Stream>();

  constructor(routes: readonly Route<Stream>[], core: Core) {
    this.#routes = routes;
    this.#core = core;
  }

  accept(stream: Stream, peer: string, acceptedAt: number): void {
    const { clock, limits, log, memory } = this.#core;
    const head = new ByteCollector(memory);
    const refuse = (reason: string): void => {
      log.debug({ peer, reason }, 'Could not detect a protocol');
      stream.destroy();
    };
    const timer = clock.setTimer(loginMsLeft(limits, acceptedAt), () => refuse('It took too long'));
    const onError = (error: Error): void => refuse(error.message);
    const onEnd = (): void => refuse('The client hung up');
    const forget = (): void => {
      timer.cancel();
      head.clear();
      this.#undecided.delete(stream);
      stream.off('data', onData).off('end', onEnd).off('error', onError).off('close', forget);
    };
    const onData = (chunk: Buffer): void => {
      try {
        head.append(chunk, 0, chunk.length);
        const bytes = head.view();
        const route = this.#routes.find(({ detect }) => detect(bytes) !== false);
        if (!route) refuse('No protocol of this listener begins like that');
        else if (route.detect(bytes)) {
          forget();
          stream.pause().unshift(bytes);
          handOver(route.acceptor, stream, peer, acceptedAt, this.#core);
        } else if (bytes.length > limits.handshakeBytes) refuse('It took too many bytes');
      } catch (error) {
        refuse(String(error));
      }
    };
    this.#undecided.add(stream);
    stream.on('data', onData).on('end', onEnd).on('error', onError).on('close', forget).resume();
  }

  async close(): Promise<void> {
    for (const stream of this.#undecided) stream.destroy();
    await Promise.all(this.#routes.map(({ acceptor }) => acceptor.close()));
  }
}
