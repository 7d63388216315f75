// Frames built field by field with rhea's codec, so that they can say what no client would.

import rhea from 'rhea';
import rheaFrames from 'rhea/lib/frames.js';
import rheaTerminus from 'rhea/lib/terminus.js';

export const { types } = rhea;
export const AMQP_HEADER = Buffer.from('AMQP\x00\x01\x00\x00', 'latin1');
export const SASL_HEADER = Buffer.from('AMQP\x03\x01\x00\x00', 'latin1');
export const UINT_MAX = 2 ** 32 - 1;

export function frame(kind, fields = {}, { channel = 0, payload } = {}) {
  const performative = rheaFrames[kind](fields);
  if (kind.startsWith('sasl')) return rheaFrames.write_frame(rheaFrames.sasl_frame(performative));
  return rheaFrames.write_frame(rheaFrames.amqp_frame(channel, performative, payload));
}

/** A frame around any bytes. */
export function rawFrame(body, { type = 0, dataOffset = 2 } = {}) {
  const header = Buffer.from([0, 0, 0, 0, dataOffset, type, 0, 0]);
  header.writeUInt32BE(8 + body.length);
  return Buffer.concat([header, body]);
}

export const hex = (text) => Buffer.from(text.replaceAll(' ', ''), 'hex');

export function encode(typed) {
  const writer = new types.Writer();
  writer.write(typed);
  return writer.toBuffer();
}

/** rhea's setters cannot give a transfer a state. */
export function transfer({ state, ...fields }, payload, channel = 0) {
  const performative = rheaFrames.transfer(fields);
  for (let index = 0; index < 7; index++) performative.value[index] ??= types.Null();
  performative.value[7] = state ?? types.Null();
  return rheaFrames.write_frame(rheaFrames.amqp_frame(channel, performative, payload));
}

export const source = (fields) => rheaTerminus.source(fields).described();
export const target = (fields) => rheaTerminus.target(fields).described();
export const coordinator = () => types.wrap_described([], 0x30);
export const selector = (text) => ({ 'jms-selector': types.wrap_described(text, 0x468c00000004) });

export const accepted = () => types.wrap_described([], 0x24);
export const rejected = (error) => types.wrap_described([error && types.wrap_error(error)], 0x25);
export const released = () => types.wrap_described([], 0x26);
export const modified = (failed, undeliverable = false) =>
  types.wrap_described([failed, undeliverable], 0x27);
export const inTransaction = (id, outcome) => types.wrap_described([id, outcome], 0x34);

export const message = (body, fields = {}) => rhea.message.encode({ body, ...fields });
export const bytesMessage = (size, fields) =>
  message(rhea.message.data_section(Buffer.alloc(size, 'k')), fields);

/** A message whose amqp-value is described, as a declare or discharge is. */
export const control = (descriptor, fields) =>
  Buffer.concat([hex('005377'), encode(types.wrap_described(fields, descriptor))]);

const STATE_NAMES = {
  36: 'accepted',
  37: 'rejected',
  38: 'released',
  39: 'modified',
  51: 'declared',
  52: 'transactional',
};

/** The fields under rhea's names, with `kind`, `channel`, `size`, `payload`, and a state's `outcome`. */
export function parse(bytes) {
  const { performative, channel, size, payload } = rheaFrames.read_frame(bytes);
  if (performative === undefined) return { kind: 'empty' };
  const parsed = { kind: performative.constructor.descriptor.symbolic.split(':')[1], channel, size, payload };
  for (const name in performative)
    if (typeof performative[name] !== 'function') parsed[name] = performative[name];
  if (parsed.kind === 'disposition') {
    parsed.outcome = STATE_NAMES[parsed.state.descriptor.value];
    if (parsed.outcome === 'rejected') parsed.error = types.unwrap(parsed.state.value[0]);
  }
  for (const end of parsed.kind === 'attach' ? ['source', 'target'] : []) {
    if (parsed[end]?.descriptor?.value !== 0x30) parsed[end] = rheaTerminus.unwrap(parsed[end]);
  }
  return parsed;
}
