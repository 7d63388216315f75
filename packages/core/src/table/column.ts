// Zero means "none" in most columns, so it gets a code of its own instead of a huge distance.
const ZERO_CODE = -(2 ** 31);
const DISTANCE_MAX = 2 ** 31 - 1;
// Over a whole page, such steps still fit a distance.
const STEP_MAX = 2 ** 20;

/**
 * One page's values of one field: integers from 0 to 2^53 - 1. They take no room while they are equal
 * or evenly spaced, four bytes each while they lie close together, and eight otherwise.
 */
export class Column {
  /** No value other than zero is lower. It may be stale, and then is too low. */
  lowerBound = Number.POSITIVE_INFINITY;
  #base = 0;
  /** From one slot to the next, while there is no array. */
  #step = 0;
  #distances: Int32Array | undefined;
  #values: Float64Array | undefined;

  /** Makes every slot hold the value, keeping any array for reuse. */
  restart(value: number): void {
    this.#base = value;
    this.#step = 0;
    this.#values = undefined;
    this.#distances?.fill(value === 0 ? ZERO_CODE : 0);
    this.lowerBound = value === 0 ? Number.POSITIVE_INFINITY : value;
  }

  /** Takes the spacing from the value that the second slot is about to get. */
  expectSecond(value: number): void {
    const step = value - this.#base;
    if (this.#base !== 0 && step > 0 && step <= STEP_MAX) this.#step = step;
  }

  get(slot: number): number {
    if (this.#distances !== undefined) {
      const distance = this.#distances[slot] as number;
      return distance === ZERO_CODE ? 0 : this.#base + distance;
    }
    return this.#values === undefined ? this.#base + slot * this.#step : (this.#values[slot] as number);
  }

  set(slot: number, value: number, capacity: number): void {
    if (value !== 0 && value < this.lowerBound) this.lowerBound = value;
    if (this.#values !== undefined) {
      this.#values[slot] = value;
      return;
    }
    if (this.#distances === undefined) {
      if (value === this.#base + slot * this.#step) return;
      this.#distances = this.#spellOut(capacity);
    }
    if (this.#base === 0) this.#base = value;
    if (value === 0) this.#distances[slot] = ZERO_CODE;
    else if (Math.abs(value - this.#base) <= DISTANCE_MAX) this.#distances[slot] = value - this.#base;
    else this.#widen(capacity)[slot] = value;
  }

  grow(capacity: number): void {
    if (this.#distances !== undefined) {
      const grown = new Int32Array(capacity).fill(ZERO_CODE, this.#distances.length);
      grown.set(this.#distances);
      this.#distances = grown;
    } else if (this.#values !== undefined) {
      const grown = new Float64Array(capacity);
      grown.set(this.#values);
      this.#values = grown;
    }
  }

  /** Moves the slots from `start` up to `end` one higher. */
  shiftUp(start: number, end: number, capacity: number): void {
    if (this.#step !== 0 && this.#values === undefined) this.#distances ??= this.#spellOut(capacity);
    (this.#distances ?? this.#values)?.copyWithin(start + 1, start, end);
  }

  #spellOut(capacity: number): Int32Array {
    const distances = new Int32Array(capacity);
    if (this.#base === 0) return distances.fill(ZERO_CODE);
    if (this.#step !== 0) for (let slot = 1; slot < capacity; slot++) distances[slot] = slot * this.#step;
    return distances;
  }

  #widen(capacity: number): Float64Array {
    const values = new Float64Array(capacity);
    for (let slot = 0; slot < capacity; slot++) values[slot] = this.get(slot);
    this.#distances = undefined;
    this.#values = values;
    return values;
  }
}
