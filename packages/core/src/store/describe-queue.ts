import { QUEUE_RECORD_PREFIX } from '../routing/queues.ts';
import { SUBSCRIPTION_RECORD_PREFIX } from '../routing/subscriptions.ts';
import type { StoreIndex } from './store-index.ts';
import { parseRecord } from './store-writer.ts';

/** The core's record of a queue or durable subscription, so that a store's log can name it. */
export function describeQueue(index: StoreIndex, queueId: number): object {
  const { records } = index;
  const record =
    records.get(QUEUE_RECORD_PREFIX + queueId) ?? records.get(SUBSCRIPTION_RECORD_PREFIX + queueId);
  return { queueId, ...(record && parseRecord<object>(record.value)) };
}
