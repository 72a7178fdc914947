import { PROTOCOL_NAME } from '../../src/protocol/control.ts';
import { MISMATCH, MOST_VERDICTS, OFFERS, type Offer, writeIntroduction } from '../../src/protocol/introduction.ts';
import type { Game } from '../../src/shape/catalog.ts';
import { conflictsWith, mismatchError } from '../binding/judge.ts';
import { JoinError } from './dialer.ts';
import type { RoomSocket } from './room-socket.ts';

/** The catalogs that a cluster has may change between one request and the next, but not for ever. */
const MOST_REQUESTS = 4;

/** Says which catalogs this client can play on, and judges each that a server offers. */
export class Introducer {
  private readonly game: Game | null;
  /** By hash, the latest last. */
  private readonly conflicts = new Map<string, string[]>();

  constructor(game: Game | null) {
    this.game = game;
  }

  /** To go with the game's own join options. */
  get options(): object {
    return { [PROTOCOL_NAME]: this.text };
  }

  /** To go in place of a reconnection token, with a seat that is already reserved. */
  get token(): string {
    return `${PROTOCOL_NAME}.${this.text}`;
  }

  /** `first` finds a seat and takes it. `again` takes the seat of a room that answered with an offer. */
  async enter<Room extends Pick<RoomSocket, 'offers'>>(
    first: () => Promise<Room>,
    again: (offering: Room) => Promise<Room>,
  ): Promise<Room> {
    try {
      const room = await this.matchmake(first, MOST_REQUESTS);
      const { offers } = room;
      if (offers === undefined) return room;
      this.judge(offers);
      // Also after a no, so that the room frees the seat at once.
      return await again(room);
    } catch (error) {
      throw this.explained(error);
    }
  }

  private get text(): string {
    const { game, conflicts } = this;
    const verdicts = new Map(game ? [[game.hash, true]] : []);
    for (const [hash, found] of [...conflicts].slice(1 - MOST_VERDICTS)) verdicts.set(hash, found.length === 0);
    return writeIntroduction({ version: game?.version, verdicts });
  }

  private matchmake<Room>(first: () => Promise<Room>, requests: number): Promise<Room> {
    return first().catch((error) => {
      if (requests === 1 || !String(error?.message).startsWith(OFFERS)) throw error;
      this.judge(error.message.slice(OFFERS.length));
      return this.matchmake(first, requests - 1);
    });
  }

  private judge(offers: string): void {
    for (const { hash, catalog } of JSON.parse(offers) as Offer[]) {
      this.conflicts.delete(hash);
      this.conflicts.set(hash, conflictsWith(this.game, catalog));
    }
  }

  /** The server knows only that this client said no. The reasons are here. */
  private explained(error: unknown): unknown {
    const message = String((error as Error)?.message);
    if (!message.endsWith(MISMATCH)) return error;
    const conflicts = this.conflicts.get(message.slice(0, -MISMATCH.length).slice(-16));
    return conflicts?.length ? mismatchError(conflicts) : new JoinError('catalogMismatch', message);
  }
}
