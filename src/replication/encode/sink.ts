import type { CodecContext } from '../../codec/codec.ts';
import type { Rows } from '../../world/rows.ts';
import type { TickBuffer } from './tick-buffer.ts';

// All that compiled encoders know of a room.

/** What any record is encoded with. */
export interface Encoding {
  /** The low 32 bits of the tick, as rows keep it. */
  readonly tick: number;
  readonly seconds: number;
  /** Some client gets no later frame, so what would wait to come to rest is sent now, exactly and reliably. */
  readonly settlesAll: boolean;
  readonly stats: { clamps: number; outOfBounds: number };
  /** A context in which text goes inline. */
  readonly inline: CodecContext;
  /** The context for an entity's public values, whose texts are numbered among those of its audience. */
  interning(slot: number, ownersWrite: boolean): CodecContext;
  isOwned(slot: number): boolean;
  /** Whether the game has teleported it on this tick. */
  isTeleported(slot: number): boolean;
  generationAt(slot: number): number;
}

/** Hears of each shared record, once its body has been written from `start` on. */
export interface ChangeLog {
  note(slot: number, op: number, section: number, mask: number, buffer: TickBuffer, start: number): void;
  /** All that the entity's owner is sent of it has been written, from these positions on in the two buffers. */
  noteOwners(slot: number, start: number, unreliableStart: number): void;
}

/** Where changes to team fields go, once their row has been routed. */
export interface TeamSink {
  /** False if nobody gets them, or everyone who does gets the fields whole on this tick. */
  wantsChanges(slot: number): boolean;
  /** Addresses the buffer's held piece. */
  share(slot: number, buffer: TickBuffer): void;
}

/** Where a tick's changes go. Most go straight to their row's route; the rest are held, for one of these to address. */
export interface ChangeSink {
  readonly records: TickBuffer;
  readonly unreliable: TickBuffer;
  /** Null while no client is behind. */
  readonly journal: ChangeLog | null;
  readonly teamFields: TeamSink;
  arrive(slot: number): void;
  /** For a row that may have changed bucket or owner. Returns its owner's address, or `HELD` if the owner gets nothing. */
  reroute(slot: number, transferred: boolean): number;
  /** For any other row whose route is `HELD`, as an owned one's is. Returns the same. */
  shareOwned(slot: number): number;
  shareUnreliable(slot: number): void;
  /** Ends a datagram record that is addressed already. */
  sealUnreliable(slot: number): void;
}

/** An archetype's compiled encoder. `tally` gains the bytes of each field, in the metered version only. */
export interface EncoderCode {
  /** Encodes each dirty row's change once, and returns the bytes written. */
  drain(rows: Rows, encoding: Encoding, sink: ChangeSink, tally: Float64Array): number;
  /** The body of an enter record. */
  enter(rows: Rows, row: number, encoding: Encoding, to: TickBuffer, asOwner: boolean, tally: Float64Array): void;
  /** For an archetype with gliding fields: records of those that were written on the tick of the entity's deletion. */
  end?(rows: Rows, row: number, encoding: Encoding, to: TickBuffer, tally: Float64Array): void;
  /** For an archetype with team fields: all of them, or records that bring them up to date from the tick `since`. */
  team?(rows: Rows, row: number, encoding: Encoding, to: TickBuffer, since: number | null, tally: Float64Array): void;
  /** Records that bring a client up to date from the tick `since`. */
  refresh(
    rows: Rows,
    row: number,
    encoding: Encoding,
    to: TickBuffer,
    asOwner: boolean,
    since: number,
    tally: Float64Array,
  ): void;
}
