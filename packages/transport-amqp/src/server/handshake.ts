import { BrokerError, type BrokerErrorCode, type Core, type Credentials, type Identity } from '@karere/core';
import type { Channel } from '@karere/wire';
import { AmqpError, Condition } from '../frames/amqp-error.ts';
import { encodeSaslFrame } from '../frames/encode-control.ts';
import { SaslCode, type SaslReply } from '../frames/performatives.ts';
import { FrameType, frameEnd, readPerformative } from '../frames/read-frame.ts';
import { decodeHeader, encodeHeader, ProtocolId } from '../frames/rhea-adapter.ts';

const HEADER_BYTES = 8;
const AMQP_HEADER = encodeHeader(ProtocolId.amqp);
const SASL_HEADER = encodeHeader(ProtocolId.sasl);
const SASL_CODES: Partial<Record<BrokerErrorCode, number>> = {
  LOGIN_FAILED: SaslCode.auth,
  LIMIT_EXCEEDED: SaslCode.sysTemp,
};

/** The server's side of the protocol headers (2.2) and of SASL (5.3), up to the AMQP header. */
export class Handshake {
  readonly #channel: Channel;
  readonly #core: Core;
  readonly #done: (identity: Identity) => void;
  #expected: 'header' | 'sasl-init' | 'sasl-response' = 'header';
  #mechanism: string | undefined;
  /** Present once SASL has succeeded. */
  #identity: Identity | undefined;

  constructor(channel: Channel, core: Core, done: (identity: Identity) => void) {
    this.#channel = channel;
    this.#core = core;
    this.#done = done;
  }

  /** As `ChannelHandler.readFrame`. */
  readFrame(input: Buffer, offset: number): number {
    const end = this.#expected === 'header' ? offset + HEADER_BYTES : frameEnd(input, offset);
    if (end > input.length) return end;
    if (this.#expected === 'header') this.#header(decodeHeader(input.subarray(offset, end)));
    else this.#sasl(input, offset, end);
    return end;
  }

  /** Says what little can be said before AMQP has begun. */
  fail(error: unknown): void {
    if (this.#expected === 'header') {
      // The header that we would have taken (2.2).
      this.#channel.writer.write(this.#identity === undefined ? SASL_HEADER : AMQP_HEADER);
    } else {
      const code = error instanceof BrokerError ? SASL_CODES[error.code] : undefined;
      this.#reply({ kind: 'sasl-outcome', code: code ?? SaslCode.sys });
    }
  }

  #header(protocolId: number | undefined): void {
    if (protocolId === ProtocolId.amqp) {
      if (this.#identity !== undefined) this.#finish(this.#identity);
      else this.#authenticate(undefined, (identity) => this.#finish(identity));
    } else if (protocolId === ProtocolId.sasl && this.#identity === undefined) {
      this.#channel.writer.write(SASL_HEADER);
      this.#reply({ kind: 'sasl-mechanisms', mechanisms: this.#mechanisms() });
      this.#expected = 'sasl-init';
    } else {
      throw new AmqpError(Condition.framingError, 'The protocol header is not that of AMQP 1.0');
    }
  }

  #sasl(input: Buffer, offset: number, end: number): void {
    const frame = readPerformative(input, offset, end, FrameType.sasl);
    if (frame?.kind !== this.#expected) {
      throw new AmqpError(Condition.illegalState, `A ${this.#expected} was expected`);
    }
    if (frame.kind === 'sasl-init') this.#mechanism = frame.mechanism;
    const { certificateName } = this.#channel.loginSource;
    if (this.#mechanism === 'ANONYMOUS') {
      // Its response is only a trace, which must never become a user's name (RFC 4505).
      this.#logIn(undefined);
    } else if (this.#mechanism === 'EXTERNAL' && certificateName !== undefined) {
      checkActingAs(frame.response?.toString('utf8') ?? '', certificateName);
      this.#logIn(undefined);
    } else if (this.#mechanism !== 'PLAIN') {
      throw new BrokerError('LOGIN_FAILED', 'The SASL mechanism was not offered');
    } else if (frame.response !== undefined) {
      this.#logIn(readPlain(frame.response));
    } else {
      this.#reply({ kind: 'sasl-challenge', challenge: Buffer.alloc(0) });
      this.#expected = 'sasl-response';
    }
  }

  /** Only those that can work, the preferred one first, since clients take the best that they know. */
  #mechanisms(): string[] {
    const { certificateName } = this.#channel.loginSource;
    const isNamed = certificateName !== undefined && this.#core.admits(certificateName);
    return [...(isNamed ? ['EXTERNAL'] : []), 'PLAIN', ...(this.#core.admitsAnonymous ? ['ANONYMOUS'] : [])];
  }

  #logIn(credentials: Credentials | undefined): void {
    this.#authenticate(credentials, (identity) => {
      this.#reply({ kind: 'sasl-outcome', code: SaslCode.ok });
      this.#identity = identity;
      this.#expected = 'header';
    });
  }

  /** What the client has pipelined waits for the answer, and is dropped by a refusal. */
  #authenticate(credentials: Credentials | undefined, next: (identity: Identity) => void): void {
    this.#channel.pause();
    this.#core.authenticate(credentials, this.#channel.loginSource).then(
      (identity) => {
        this.#channel.guard(() => next(identity));
        this.#channel.resume();
      },
      (error: unknown) => this.#channel.fail(error),
    );
  }

  #finish(identity: Identity): void {
    this.#channel.writer.write(AMQP_HEADER);
    this.#done(identity);
  }

  #reply(frame: SaslReply): void {
    this.#channel.writer.write(encodeSaslFrame(frame));
  }
}

function checkActingAs(actAs: string, user: string): void {
  if (actAs !== '' && actAs !== user) throw new BrokerError('LOGIN_FAILED', 'A user cannot act as another');
}

/** RFC 4616. */
function readPlain(response: Buffer): Credentials {
  const [actAs, user, password, extra] = response.toString('utf8').split('\0', 4);
  if (user === undefined || password === undefined || extra !== undefined) {
    throw new BrokerError('LOGIN_FAILED', 'The SASL PLAIN response is malformed');
  }
  checkActingAs(actAs ?? '', user);
  return { user, password };
}
