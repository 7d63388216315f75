import { Destination } from '@karere/core';
import { type Address, KarereError, type TemporaryDestination } from './api/index.ts';
import { translating } from './providers/broker-errors.ts';
import type { Provider, Temporary } from './providers/provider.ts';
import type { Resource, Supervisor } from './supervisor.ts';

/** What an address stands for now. A temporary destination gets a new name at each reconnect. */
export interface Target {
  readonly destination: Destination;
}

export function targetOf(address: Address): Target {
  if (address instanceof ClientTemporary) return address;
  if (typeof address === 'string') return { destination: translating(() => Destination.parse(address)) };
  throw new KarereError('INVALID_DESTINATION', 'A destination must be a string or a temporary destination');
}

export class ClientTemporary implements TemporaryDestination, Target, Resource<Temporary> {
  readonly comesFirst = true;
  readonly #supervisor: Supervisor;
  readonly #kind: 'temp-queue' | 'temp-topic';
  #handle: Temporary | undefined;
  #destination: Destination | undefined;

  static async create(supervisor: Supervisor, kind: 'temp-queue' | 'temp-topic'): Promise<ClientTemporary> {
    const temporary = new ClientTemporary(supervisor, kind);
    await supervisor.add(temporary);
    return temporary;
  }

  private constructor(supervisor: Supervisor, kind: 'temp-queue' | 'temp-topic') {
    this.#supervisor = supervisor;
    this.#kind = kind;
  }

  get destination(): Destination {
    return this.#destination as Destination;
  }

  get uri(): string {
    return this.destination.uri;
  }

  open(provider: Provider): Promise<Temporary> {
    return provider.createTemporary(this.#kind);
  }

  bind(handle: Temporary | undefined): void {
    this.#handle = handle;
    this.#destination = handle?.destination ?? this.#destination;
  }

  /** It keeps its last name, which the broker refuses as not found. */
  fail(): void {
    this.#handle = undefined;
  }

  async delete(): Promise<void> {
    const handle = this.#handle;
    this.#handle = undefined;
    this.#supervisor.remove(this);
    await this.#supervisor.briefly(handle?.close());
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.delete();
  }
}
