/**
 * A part of a message, decoded on first use. A byte on the wire can become an object, which the
 * cache does not count, so a bulky part is kept only until the next garbage collection.
 */
export class Decoded<T extends object> {
  #value: T | undefined;
  #bulkyValue: WeakRef<T> | undefined;

  get(): T | undefined {
    return this.#value ?? this.#bulkyValue?.deref();
  }

  keep(value: T, isBulky: boolean): T {
    if (isBulky) this.#bulkyValue = new WeakRef(value);
    else this.#value = value;
    return value;
  }
}
