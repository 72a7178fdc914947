import { type Client, CloseCode, ErrorCode, getMessageBytes, Protocol, type Room, ServerError } from '@colyseus/core';
import type { CompiledGame } from '../engine/compile.ts';
import { needsOffer, OTHER_WIRE, offersText, refusalOf } from '../engine/terms.ts';
import { PROTOCOL_NAME } from '../protocol/control.ts';
import { readIntroduction } from '../protocol/introduction.ts';
import { TICKET_OPTION } from '../protocol/reentry.ts';
import { CLOSE_CODES } from '../protocol/refusal.ts';
import type { RoomModel } from '../room/model.ts';
import { internalsOf } from './internals.ts';
import { afterLatency } from './latency.ts';

type Parts = Pick<RoomModel, 'log' | 'stats' | 'reporter' | 'time'> & {
  readonly room: Room;
  readonly compiled: CompiledGame;
};

const BARE_SDK =
  'The Colyseus SDK cannot read this room: use join() from "shapewire/client", which takes an SDK client';

/** The join options as the game's client gave them. */
export function withoutIntroduction(options: unknown): unknown {
  if (typeof options !== 'object' || options === null || !(PROTOCOL_NAME in options)) return options;
  const { [PROTOCOL_NAME]: _, [TICKET_OPTION]: _ticket, ...rest } = options as Record<string, unknown>;
  return rest;
}

/** Decides, from what a client says of its catalog, whether it may have a player. The game hears of no other. */
export class Admission {
  private readonly parts: Parts;
  private readonly refusals = new WeakMap<Client, ServerError>();
  private readonly introductions = new WeakMap<Client, unknown>();
  /** The reserved seats that have had their one offer. */
  private readonly offered = new WeakSet<object>();

  constructor(parts: Parts) {
    this.parts = parts;
  }

  /**
   * A socket has come for a seat. Returns false if it has been sent the catalog and closed, for its client to come
   * back to the same seat with a verdict.
   */
  receive(client: Client, token: string | undefined): boolean {
    const { room, compiled } = this.parts;
    const reserved = internalsOf(room)._reservedSeats[client.sessionId];
    const [options, , isUsed, isHeld] = reserved ?? [];
    if (!reserved || isUsed || isHeld) return true;
    // Colyseus ignores the token of a new seat, so a client whose seat was reserved for it speaks there.
    const said = token?.startsWith(PROTOCOL_NAME)
      ? token.slice(PROTOCOL_NAME.length + 1)
      : (options as Record<string, unknown> | undefined)?.[PROTOCOL_NAME];
    const introduction = readIntroduction(said);
    if (introduction && needsOffer(introduction, compiled.terms) && !this.offered.has(reserved)) {
      this.offered.add(reserved);
      this.offer(client);
      return false;
    }
    this.introductions.set(client, said);
    const refusal = introduction ? refusalOf(introduction, compiled.terms) : OTHER_WIRE;
    if (said === undefined) this.refusals.set(client, new ServerError(ErrorCode.APPLICATION_ERROR, BARE_SDK));
    else if (refusal) this.refuse(client, refusal);
    return true;
  }

  /** What a client said as it came for a new seat. */
  introductionOf(client: Client): unknown {
    return this.introductions.get(client);
  }

  /** Throws from inside Colyseus's join, which then frees the seat. */
  demandAdmitted(client: Client): void {
    const refusal = this.refusals.get(client);
    if (refusal) throw refusal;
  }

  /** As the handshake of a join, which the SDK takes in silence where it would print an error. */
  private offer(client: Client): void {
    const { compiled, stats } = this.parts;
    const offers = Buffer.from(offersText([compiled.game]));
    stats.bytesSent.websocket += offers.length;
    client.raw(getMessageBytes[Protocol.JOIN_ROOM]('', PROTOCOL_NAME, offers));
    afterLatency(() => client.leave(CloseCode.NORMAL_CLOSURE));
  }

  private refuse(client: Client, message: string): void {
    const { log, reporter, time } = this.parts;
    const { sessionId } = client;
    log.warn({ sessionId, reason: 'catalogMismatch' }, 'closing a client');
    reporter.refused({ tick: time.tick, sessionId, code: 'catalogMismatch', subject: '', message });
    this.refusals.set(client, new ServerError(CLOSE_CODES.catalogMismatch, message));
  }
}
