import type { IncomingMessage } from 'node:http';
import type { Core } from '@karere/core';
import { ByteCollector } from '@karere/wire';
import { HttpError, invalid } from '../errors.ts';
import { BODY_BYTES_PER_SECOND_MIN } from '../limits.ts';

const LINGER_MS = 2000;

/** Invitations that wait until the body is wanted, so that a refused one is never sent. */
export const invitations = new WeakMap<IncomingMessage, () => void>();

function tooLarge(bytesMax: number): HttpError {
  return new HttpError('MESSAGE_TOO_LARGE', `The body is larger than the limit of ${bytesMax} bytes`);
}

function checkHeaders({ headers }: IncomingMessage, bytesMax: number): HttpError | undefined {
  if (Number(headers['content-length']) > bytesMax) return tooLarge(bytesMax);
  const encoding = headers['content-encoding'];
  if (encoding === undefined || encoding.toLowerCase() === 'identity') return undefined;
  return new HttpError(
    'UNSUPPORTED_MEDIA_TYPE',
    'Content-Encoding is not supported; send the bytes without it',
  );
}

/** The bytes count against the broker's memory until `done` is called. */
export function readBody(
  request: IncomingMessage,
  bytesMax: number,
  { clock, limits, memory }: Core,
  done: (error: Error | null, body?: Buffer) => void,
): void {
  const refusal = checkHeaders(request, bytesMax);
  if (refusal !== undefined) {
    done(refusal);
    return;
  }
  const collector = new ByteCollector(memory);
  let lengthAtCheck = 0;
  let timer = clock.setTimer(limits.handshakeTimeoutMs, checkPace);

  function checkPace(): void {
    if (collector.length - lengthAtCheck < (BODY_BYTES_PER_SECOND_MIN * limits.handshakeTimeoutMs) / 1000) {
      finish(
        new HttpError(
          'REQUEST_TIMEOUT',
          `The body came at under ${BODY_BYTES_PER_SECOND_MIN} bytes a second`,
        ),
      );
      return;
    }
    lengthAtCheck = collector.length;
    timer = clock.setTimer(limits.handshakeTimeoutMs, checkPace);
  }

  function take(chunk: Buffer): void {
    try {
      if (collector.length + chunk.length > bytesMax) throw tooLarge(bytesMax);
      collector.append(chunk, 0, chunk.length);
    } catch (error) {
      finish(error as Error);
    }
  }

  function cutShort(): void {
    finish(invalid('The connection closed before the end of the body'));
  }

  function finish(error?: Error): void {
    timer.cancel();
    request.off('data', take).off('end', finish).off('close', cutShort);
    const body = collector.view();
    collector.clear();
    done(error ?? null, body);
  }

  request.on('data', take).on('end', finish).on('close', cutShort);
  if (request.destroyed) cutShort();
  else invitations.get(request)?.();
}

/** A client that is still writing a refused body gets a moment to read the answer, and no more. */
export function limitUnreadBody(request: IncomingMessage): void {
  if (request.complete) return;
  request.resume();
  setTimeout(() => request.complete || request.socket.destroy(), LINGER_MS).unref();
}
