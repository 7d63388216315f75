import type { ServerResponse } from 'node:http';
import type { Core } from '@karere/core';
import { Peer } from './peer.ts';

/** Small pieces are joined up to this many characters. */
const WRITE_SIZE = 256 * 1024;

/** A response that is written no faster than its client reads, which is dropped if it stops reading. */
export class Output {
  readonly #response: ServerResponse;
  readonly #peer: Peer;
  readonly #core: Core;

  constructor(response: ServerResponse, core: Core) {
    this.#response = response;
    this.#peer = Peer.of(response.req.socket);
    this.#core = core;
  }

  /** A fault in the task ends only this response, and counts as a client that has gone. */
  async run(task: (output: Output) => Promise<boolean>): Promise<boolean> {
    try {
      return await task(this);
    } catch (err) {
      this.#core.log.error({ err }, 'A message could not be written to an HTTP client');
      this.#response.destroy();
      return false;
    }
  }

  /** Resolves once there is room for more, or with false if the client has gone. */
  async write(pieces: Iterable<string>): Promise<boolean> {
    let text = '';
    for (const piece of pieces) {
      text += piece;
      if (text.length < WRITE_SIZE) continue;
      if (!(await this.#flush(text))) return false;
      text = '';
    }
    return this.#flush(text);
  }

  /** Resolves with whether the operating system took the whole response. */
  end(last?: Buffer): Promise<boolean> {
    this.#response.end(last);
    return this.#until('finish');
  }

  async #flush(text: string): Promise<boolean> {
    if (!this.#response.write(text)) return this.#until('drain');
    return !this.#peer.isGone;
  }

  #until(event: 'drain' | 'finish'): Promise<boolean> {
    const response = this.#response;
    const { socket } = response.req;
    // Node renews a socket's timeout while a large write makes progress, and destroys it otherwise.
    response.setTimeout(this.#core.limits.idleTimeoutMs);
    return new Promise((resolve) => {
      const unwatch = this.#peer.watch(() => resolve(false));
      // Ahead of Node's own listener, which sets the keep-alive timeout or closes the socket.
      response.prependOnceListener(event, () => {
        unwatch();
        socket.setTimeout(0);
        // A write that failed also ends in `finish`.
        resolve(!socket.destroyed && socket.errored === null);
      });
    });
  }
}
