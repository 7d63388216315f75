import { PACKET_BYTES_MAX, type Version } from './codes.ts';
import type { Connect, Dialect } from './mqtt-packet-adapter.ts';

/** Deliveries at QoS 1 and 2 that a client may have unacknowledged, unless it asks for fewer. */
export const WINDOW_MAX = 1024;
/** Our own Receive Maximum. It is generous, because MQTT.js does not keep to it. */
export const RECEIVE_MAXIMUM = 16_384;
/** In each direction. */
export const ALIASES_MAX = 128;

/** What a client can be sent. */
export interface Terms extends Dialect {
  readonly window: number;
  readonly packetBytesMax: number;
  readonly aliasesMax: number;
  /** Its acknowledgements may carry a reason string [MQTT-3.1.2-29]. */
  readonly wantsProblems: boolean;
}

export function termsOf(version: Version, connect?: Connect): Terms {
  const asked = connect?.properties;
  return {
    version,
    isBridge: connect?.bridgeMode === true,
    window: Math.min(asked?.receiveMaximum ?? WINDOW_MAX, WINDOW_MAX),
    packetBytesMax: Math.min(asked?.maximumPacketSize ?? PACKET_BYTES_MAX, PACKET_BYTES_MAX),
    aliasesMax: Math.min(asked?.topicAliasMaximum ?? 0, ALIASES_MAX),
    wantsProblems: asked?.requestProblemInformation !== 0,
  };
}
