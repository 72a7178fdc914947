import type { CatalogDescription } from '../shape/description.ts';
import { WireError } from '../wire/errors.ts';
import { decodeUtf8, encodeUtf8 } from '../wire/utf8.ts';
import type { RoomParameters } from './layout.ts';
import { CONTROL_PACKET } from './records.ts';

// What the server says outside the tick is rare, so it is JSON.

/** The serializer's id, and the join option that carries a client's catalog hash. */
export const PROTOCOL_NAME = 'shapewire';

export interface Welcome {
  readonly type: 'welcome';
  readonly parameters: RoomParameters;
  readonly player: number;
  /** 0 for a spectator. */
  readonly character: number;
  readonly roles: readonly string[];
  readonly limits: { readonly messageBytes: number; readonly callTimeout: number; readonly reconnectionGrace: number };
  /** The server can answer an offer of a datagram channel. */
  readonly datagrams: boolean;
  /** For a client that has no shapes compiled in. */
  readonly catalog?: CatalogDescription;
}

export type Control =
  | Welcome
  | { readonly type: 'mismatch'; readonly catalog: CatalogDescription }
  | { readonly type: 'pong'; readonly id: number }
  /** The answer to an offer of a datagram channel, or null if there will be none. */
  | { readonly type: 'answer'; readonly sdp: string | null }
  /** The server is shutting down, and closes the room in at most this many seconds. */
  | { readonly type: 'draining'; readonly seconds: number };

export function writeControl(control: Control): Uint8Array {
  const packet = encodeUtf8(` ${JSON.stringify(control)}`);
  packet[0] = CONTROL_PACKET;
  return packet;
}

export function readControl(packet: Uint8Array): Control {
  try {
    const control = JSON.parse(decodeUtf8(packet.subarray(1)));
    if (typeof control.type === 'string') return control;
  } catch {
    // Reported below, like JSON of the wrong form.
  }
  throw new WireError('a control packet is malformed');
}
