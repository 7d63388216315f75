import type { Queue } from './queue/queue.ts';
import { QUEUE_RECORD_PREFIX } from './routing/queues.ts';
import type { Router } from './routing/router.ts';
import { SUBSCRIPTION_RECORD_PREFIX } from './routing/subscriptions.ts';
import type { Runtime } from './runtime.ts';
import type { Store } from './store/store.ts';
import { parseRecord } from './store/store-writer.ts';

function recoverQueue(router: Router, key: string, value: Buffer): Queue | undefined {
  const id = Number(key.slice(key.indexOf('/') + 1));
  if (key.startsWith(QUEUE_RECORD_PREFIX)) return router.queues.recover(id, parseRecord(value));
  if (key.startsWith(SUBSCRIPTION_RECORD_PREFIX)) return router.subscriptions.recover(id, parseRecord(value));
  return undefined;
}

/** Rebuilds the queues and durable subscriptions from the store's records and references. */
export async function recover(
  store: Store,
  records: ReadonlyMap<string, Buffer>,
  { clock, writer }: Runtime,
  router: Router,
): Promise<void> {
  const queues = new Map<number, Queue>();
  for (const [key, value] of records) {
    const queue = recoverQueue(router, key, value);
    if (queue === undefined) continue;
    queue.mark.recover(records);
    queues.set(queue.backlog.id, queue);
  }
  const now = clock.now();
  // A queue without a record held an open transaction or spilled messages, which end with the broker.
  const leftovers = new Set<number>();
  for await (const page of store.references()) {
    for (const reference of page) {
      const queue = queues.get(reference.queueId);
      if (queue === undefined) leftovers.add(reference.queueId);
      else queue.recover(reference, now);
    }
  }
  for (const queueId of leftovers) writer.add({ kind: 'dropQueue', queueId });
  for (const queue of queues.values()) queue.finishRecovery();
}
