export const DEAD_LETTERS = 'ActiveMQ.DLQ';

/**
 * What clients may expect of the broker, judged only by what they sent, saw and answered.
 * A *copy* is one message in one place: a queue, a subscription or a session.
 */
export class DeliveryModel {
  /** Which rules came into play, so that a test can tell that the workload reaches them. */
  reached = new Set();
  #copies = new Map();
  #crashes = 0;

  /** `batch.state` is shared by the sends of a transaction: open, unknown, confirmed or void. */
  sent(message, places) {
    for (const place of places) {
      const copy = { ...message, place, crashesBefore: this.#crashes, deliveries: 0 };
      this.#copies.set(`${message.text} in ${place}`, copy);
    }
  }

  delivered(consumer, text, delivery, now) {
    const { deadLetter, redeliveries, expiresAt } = delivery;
    const place = deadLetter ? (deadLetter.subscription ?? deadLetter.origin) : consumer.place(text);
    const copy = this.#copies.get(`${text} in ${place}`);
    const check = (holds, fault) => {
      if (!holds) throw new Error(`${text} in ${place} ${fault}`);
    };
    check(copy !== undefined && !copy.isGone, 'was invented');
    check(copy.batch.state === 'unknown' || copy.batch.state === 'confirmed', 'was not committed');
    check(!consumer.colour || consumer.colour === copy.colour, 'does not match the selector');
    check(copy.holder === undefined, 'is with two consumers');
    check(copy.ack?.state !== 'confirmed' && !copy.isAckedInThisRun, 'came back after its ack');
    check(deadLetter || !copy.isDead, 'left the dead-letter queue');
    if (deadLetter && !copy.isDead) {
      check(copy.mayDie || copy.expiresAt !== 0, 'is a dead letter for no reason');
      Object.assign(copy, { isDead: true, wasSeen: false });
      this.reached.add(deadLetter.cause.split(' ')[0]);
    }
    check(redeliveries > 0 || !copy.wasSeen, 'was redelivered unflagged');
    const isUntouched = copy.deliveries === 0 && copy.crashesBefore === this.#crashes;
    check(redeliveries === 0 || !isUntouched, 'was flagged at its first delivery');
    check(deadLetter || now >= copy.deliverAt, 'came early');
    check(expiresAt === 0 || now < expiresAt || (place === 'session' && redeliveries > 0), 'came expired');
    if (copy.deliveries++ === 0 && !deadLetter && copy.deliverAt === 0 && !copy.batch.isTransaction) {
      const stream = `${copy.producer} ${place} ${copy.priority}`;
      check(copy.number > (consumer.latest.get(stream) ?? 0), 'was overtaken');
      consumer.latest.set(stream, copy.number);
    }
    if (copy.ack !== undefined) this.reached.add('lost ack');
    // A transaction whose ack was lost cannot have stored its sends.
    if (copy.ack?.isTransaction && copy.ack.state === 'unknown') this.#resolve(copy.ack, 'void');
    if (copy.durable && place !== 'session') this.#resolve(copy.batch, 'confirmed');
    Object.assign(copy, { holder: consumer, ack: undefined });
    return copy;
  }

  /** The outcome has taken effect, or will with `ack`. */
  settled(copy, outcome, ack) {
    copy.holder = undefined;
    if (outcome === 'accepted') Object.assign(copy, { ack, isAckedInThisRun: true });
    else if (outcome !== 'released') Object.assign(copy, { wasSeen: true, mayDie: true });
  }

  restarted(crashed) {
    if (crashed) this.#crashes++;
    for (const copy of this.#copies.values()) {
      if (copy.holder !== undefined || copy.isAckedInThisRun) copy.wasSeen = true;
      if (!copy.durable) copy.isGone = true;
      if (copy.batch.state === 'open') copy.batch.state = 'void';
      Object.assign(copy, { holder: undefined, isAckedInThisRun: false });
    }
  }

  /** After everything was consumed. */
  checkNothingIsLost() {
    for (const [name, copy] of this.#copies) {
      if (copy.batch.state !== 'confirmed' || copy.ack !== undefined || copy.isGone) continue;
      const isKeptOnExpiry = copy.durable && copy.place.startsWith('queue://');
      if (copy.expiresAt !== 0 && !isKeptOnExpiry) continue;
      if (copy.place === 'session' && !copy.durable) continue;
      throw new Error(`${name} was lost`);
    }
  }

  #resolve(batch, state) {
    if (batch.state === 'unknown' && batch.isTransaction) batch.state = state;
  }
}
