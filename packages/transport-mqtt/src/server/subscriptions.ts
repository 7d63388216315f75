import type { Binding } from '@karere/core';
import { MqttError, protocolError, Reason } from '../codec/codes.ts';
import { checkPacketId } from '../codec/field-reader.ts';
import type { Packet, Subscribe, SubscriptionFields, Unsubscribe } from '../codec/mqtt-packet-adapter.ts';
import { toBindingName } from '../mapping/names.ts';
import type { Context } from './context.ts';
import { asBrokerError, type Refusal, toRefusal } from './refusals.ts';

/** By Retain Handling (3.8.3.1). */
const REPLAYS = ['always', 'ifNew', 'never'] as const;

/** Writes the answer, which must wait for the sync. */
type Answer = () => void;

export function subscribe(context: Context, { messageId, subscriptions, properties }: Subscribe): Answer {
  return answerEach(context, 'suback', messageId, subscriptions, (fields) => {
    context.session.bind(
      toBinding(context, fields, properties?.subscriptionIdentifier),
      REPLAYS[fields.rh ?? 0],
    );
    return fields.qos;
  });
}

export function unsubscribe(context: Context, { messageId, unsubscriptions }: Unsubscribe): Answer {
  return answerEach(context, 'unsuback', messageId, unsubscriptions, (filter) =>
    context.session.unbind(toBindingName(filter)) ? Reason.success : Reason.noSubscriptionExisted,
  );
}

function toBinding(
  { terms }: Context,
  { topic, qos, nl = false, rap = false }: SubscriptionFields,
  identifier: number | undefined,
): Binding {
  const name = toBindingName(topic);
  const isShared = name.group !== undefined;
  // [MQTT-3.8.3-4]. A bridge has not asked for it, but gets it wherever it can.
  if (nl && isShared && terms.version === 5)
    throw protocolError('A shared subscription cannot have No Local');
  return { ...name, level: qos, noLocal: nl && !isShared, showsRetain: rap, identifier };
}

function answerEach<Filter>(
  context: Context,
  cmd: 'suback' | 'unsuback',
  messageId: number,
  filters: readonly Filter[],
  apply: (filter: Filter) => number,
): Answer {
  const filtersMax = context.core.limits.linksPerConnection;
  checkPacketId(messageId);
  if (filters.length === 0) throw protocolError('A SUBSCRIBE or UNSUBSCRIBE has no topic filter');
  if (filters.length > filtersMax) {
    throw new MqttError(Reason.quotaExceeded, `A packet has more than ${filtersMax} topic filters`);
  }
  let firstText: string | undefined;
  const granted = filters.map((filter) => {
    try {
      return apply(filter);
    } catch (error) {
      const { reason, text } = refuseFilter(context, cmd, error);
      firstText ??= text;
      return reason;
    }
  });
  return () => {
    if (context.replies.packet({ cmd, messageId, granted } as Packet, firstText)) return;
    throw new MqttError(Reason.packetTooLarge, `The ${cmd.toUpperCase()} is larger than the client takes`);
  };
}

/** MQTT 5 is told of any bad filter, 3.1.1 only of a well-formed one, and 3.1 has no code for either. */
function refuseFilter({ terms }: Context, cmd: 'suback' | 'unsuback', error: unknown): Refusal {
  const isBadFilter = error instanceof MqttError && error.reason === Reason.topicFilterInvalid;
  if (terms.version === 5) return toRefusal(isBadFilter ? error : asBrokerError(error), 'suback');
  if (terms.version === 3 && cmd === 'suback') throw error;
  return { reason: Reason.unspecifiedError, text: asBrokerError(error).message };
}
