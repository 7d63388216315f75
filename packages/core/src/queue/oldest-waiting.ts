import { NO_KEY } from '../table/paged-table.ts';
import { type Lane, STATE } from './lane.ts';

/** Finds the oldest reference that no consumer has, without passing the taken ones each time. */
export class OldestWaiting {
  /** Where `find` left the lane that it gave. Every reference below it is taken. */
  position = 0;

  /** The reference at the position waits again. */
  returned(position: number): void {
    this.position = Math.min(this.position, position);
  }

  /** Gives the lane whose current row it is. There must be one. */
  find(lanes: readonly Lane[]): Lane {
    let oldestLane: Lane | undefined;
    let oldest = Number.POSITIVE_INFINITY;
    for (const lane of lanes) {
      let position = lane.seekAtLeast(this.position);
      while (position !== NO_KEY && position < oldest && lane.is(STATE.taken)) {
        position = lane.seekAtLeast(position + 1);
      }
      if (position === NO_KEY || position >= oldest) continue;
      oldestLane = lane;
      oldest = position;
    }
    this.position = oldest;
    return oldestLane as Lane;
  }
}
