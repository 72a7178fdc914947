import { CloseCode, matchMaker, type Room, ServerError } from '@colyseus/core';
import type { Engine } from '../engine/engine.ts';
import { MOVING, type Reentry, TICKET_OPTION } from '../protocol/reentry.ts';
import { CLOSE_CODES } from '../protocol/refusal.ts';
import { Endings, SessionOver } from '../storage/endings.ts';
import { newSecret, readTicket, type Ticket, writeTicket } from '../storage/ticket.ts';
import type { Visas } from '../storage/visas.ts';
import { fitReason } from './close-frames.ts';
import type { Environment } from './environment.ts';
import { internalsOf } from './internals.ts';
import { optionsNamingWorld, type WorldRoomClass } from './worlds.ts';

interface Parts {
  readonly room: Room;
  readonly engine: Engine;
  readonly environment: Environment;
  /** The room outlives an edit, whether or not its world is saved. */
  readonly isDev: boolean;
}

export const refusalToReturn = ({ message }: SessionOver): ServerError =>
  new ServerError(message === 'signedInElsewhere' ? CLOSE_CODES[message] : CloseCode.CONSENTED, message);

/** Tells a saved world's clients how to find it again, and keeps out those whose sessions were ended. */
export class Reentries {
  /** The room has closed for its world to go on in another. */
  isMoving = false;
  private readonly parts: Parts;
  private readonly unsavedEndings: Endings | undefined;
  private way: Omit<Reentry, 'ticket'> | undefined;

  constructor(parts: Parts) {
    this.parts = parts;
    this.unsavedEndings = parts.isDev ? new Endings(parts.engine.model.time) : undefined;
  }

  get arePossible(): boolean {
    return this.way !== undefined;
  }

  get visas(): Visas | undefined {
    return this.endings?.visas;
  }

  /** Once the world is open, with the options that made the room. */
  open(options: object): void {
    const { room, isDev } = this.parts;
    if (!this.endings) return;
    const handler = matchMaker.getAllHandlers()[room.roomName];
    const naming = optionsNamingWorld(room.constructor as WorldRoomClass, options, handler);
    this.way = { room: room.roomName, ...naming, ...(isDev && { dev: true }) };
  }

  issue(sessionId: string, signIns: number): Reentry | undefined {
    const { way, endings } = this;
    if (!way || !endings) return undefined;
    const shown = this.shownBy(sessionId);
    // A traveller keeps the secret that their visa is stored under, since this room may die before it has stored another.
    const secret = shown && endings.visas.find(shown) ? shown.secret : newSecret(() => this.parts.environment.random());
    return { ...way, ticket: writeTicket({ secret, closings: endings.closings, signIns }) };
  }

  /** The ticket of a client that re-enters. Throws if the game had ended its session. */
  admit(options: Record<string, unknown> | undefined): Ticket | undefined {
    const ticket = readTicket(options?.[TICKET_OPTION]);
    try {
      if (ticket) this.endings?.demandNotEnded(ticket);
    } catch (error) {
      throw error instanceof SessionOver ? refusalToReturn(error) : error;
    }
    return ticket;
  }

  /** The ticket of a client that is joining, if it has one. */
  shownBy(sessionId: string): Ticket | undefined {
    const options = internalsOf(this.parts.room)._reservedSeats[sessionId]?.[0];
    return readTicket((options as Record<string, unknown> | undefined)?.[TICKET_OPTION]);
  }

  noteKick(reentry: Reentry | undefined, code: number | undefined, reason: string): void {
    const ticket = readTicket(reentry?.ticket);
    if (ticket && code !== MOVING) this.endings?.noteKick(ticket, fitReason(reason) ?? reason);
  }

  /** Returns the code to close with. A world outlives a shutdown, and any other close is the game's word. */
  noteClosing(code: number | undefined): number | undefined {
    this.isMoving = this.arePossible && (code === CloseCode.SERVER_SHUTDOWN || code === MOVING);
    if (!this.isMoving) this.endings?.noteClosing();
    return this.isMoving ? MOVING : code;
  }

  private get endings(): Endings | undefined {
    return this.parts.engine.saving?.endings ?? this.unsavedEndings;
  }
}
