import type { Members } from '../codec/codec.ts';
import { type CatalogDescription, PROTOCOL_VERSION } from '../shape/description.ts';
import { WireError } from '../wire/errors.ts';
import { decodeUtf8, encodeUtf8 } from '../wire/utf8.ts';
import { type Layout, layOut, type RoomParameters } from './layout.ts';
import { CONTROL_PACKET } from './records.ts';
import type { Reentry, ReservedSeat } from './reentry.ts';
import type { FinalReceipt, Receipt, SendingLimits } from './stream.ts';

// What the server says outside the tick is rare, so it is JSON.

/** The serializer's id, and the join option that carries a client's introduction. */
export const PROTOCOL_NAME = 'shapewire';

export interface Welcome extends FinalReceipt {
  readonly type: 'welcome';
  readonly parameters: RoomParameters;
  readonly player: number;
  /** 0 for a spectator. */
  readonly character: number;
  readonly roles: readonly string[];
  readonly limits: SendingLimits & { readonly callTimeout: number; readonly reconnectionGrace: number };
  /** The server can answer an offer of a datagram channel. */
  readonly datagrams: boolean;
  /** For a client whose hello had another hash than the room's. */
  readonly catalog?: CatalogDescription;
  /** From a room whose world outlives it. */
  readonly reentry?: Reentry;
  /** The room wants to hear what its client predicts wrongly. */
  readonly mismatches?: true;
}

/** Sends a client on to another room. It plays on in this one until that closes its socket. */
export interface Travel {
  readonly type: 'travel';
  readonly seat: ReservedSeat;
}

export type Control =
  | Welcome
  | Travel
  | ({ readonly type: 'pong'; readonly id: number } & Receipt)
  /** The last packet of a connection that the server closes. */
  | ({ readonly type: 'goodbye' } & FinalReceipt)
  /** The answer to an offer of a datagram channel, or null if there will be none. */
  | { readonly type: 'answer'; readonly sdp: string | null }
  /** The server's end of the datagram channel is gone, and the client may offer another. */
  | { readonly type: 'channelLost' }
  /** The server is shutting down, and closes the room in at most this many seconds. */
  | { readonly type: 'draining'; readonly seconds: number };

/** Each says what it hopes for, and must say no to anything else, or throw. */
type Test = { test(value: unknown): boolean }['test'];
/** A test, a list of one form for each entry of an array, or a form for each member of an object. */
type Form = Test | readonly [Form] | { readonly [member: string]: Form };

function fits(value: unknown, form: Form): boolean {
  if (typeof form === 'function') return form(value);
  if (Array.isArray(form)) return Array.isArray(value) && value.every((entry) => fits(entry, form[0]));
  return Object.entries(form).every(([member, inner]) => fits((value as Members)[member], inner));
}

const text = (value: unknown): boolean => typeof value === 'string';
/** A handle's own members start with `$`. */
const fieldName = (value: string): boolean => text(value) && /^[a-z]/i.test(value);
const amount = (value: number): boolean => Number.isFinite(value) && value >= 0;
const rate = (value: number): boolean => amount(value) && value >= 1;
/** An object in a spec could pass for a codec. */
const spec = (value: unknown): boolean => (Array.isArray(value) ? value.every(spec) : typeof value !== 'object');
const payload = (value: [string, unknown[]]): boolean => spec(value) && value[1].every(Array.isArray);
const distinct = (named: { name: string }[]): boolean => new Set(named.map(({ name }) => name)).size === named.length;

const CATALOG: Form = {
  archetypes: [
    {
      name: text,
      shapes: [text],
      fields: (fields: { name: string }[]) =>
        distinct(fields) &&
        fits(fields, [{ name: fieldName, codec: spec, collection: (of?: { key: unknown }) => spec(of?.key) }]),
    },
  ],
  messages: [{ name: text, fields: payload, reply: payload }],
};

const reentry = (value: unknown): boolean =>
  value === undefined || fits(value, { room: text, options: {}, without: [text], ticket: text });

const RECEIPT = { taken: amount, refused: amount };
const FINAL_RECEIPT = { ...RECEIPT, refusals: [[text]] } as const;

const FORMS: Record<Control['type'], Form> = {
  welcome: {
    ...FINAL_RECEIPT,
    parameters: { tickRate: rate, maxTickDilation: rate },
    player: amount,
    character: amount,
    roles: [text],
    limits: {
      messageBytes: amount,
      bytesPerSecond: amount,
      messageRate: amount,
      messageBurst: amount,
      callsInFlight: amount,
      callTimeout: amount,
      reconnectionGrace: amount,
    },
    catalog: (catalog: unknown) => catalog === undefined || fits(catalog, CATALOG),
    reentry,
  },
  travel: { seat: { name: text, roomId: text, sessionId: text, processId: text } },
  pong: { ...RECEIPT, id: amount },
  goodbye: FINAL_RECEIPT,
  answer: { sdp: (sdp: unknown) => sdp === null || text(sdp) },
  channelLost: {},
  draining: { seconds: amount },
};

export function writeControl(control: Control): Uint8Array {
  const packet = encodeUtf8(` ${JSON.stringify(control)}`);
  packet[0] = CONTROL_PACKET;
  return packet;
}

/** A packet of an unknown type is let through, for its reader to ignore. */
export function readControl(packet: Uint8Array): Control {
  try {
    const control: Control = JSON.parse(decodeUtf8(packet.subarray(1)));
    if (text(control.type) && (!Object.hasOwn(FORMS, control.type) || fits(control, FORMS[control.type])))
      return control;
  } catch {
    // Reported below, like JSON of the wrong form.
  }
  throw new WireError('a control packet is malformed');
}

/** Lays out a client's own catalog, or the one that it was sent, for the room that welcomed it. */
export function layOutWelcome({ parameters }: Welcome, catalog: CatalogDescription | undefined): Layout {
  if (catalog?.protocol !== PROTOCOL_VERSION)
    throw new WireError(`the server speaks protocol ${catalog?.protocol}, and this client ${PROTOCOL_VERSION}`);
  try {
    return layOut(catalog, parameters);
  } catch (cause) {
    throw new WireError(`the room's catalog cannot be laid out: ${cause}`);
  }
}
