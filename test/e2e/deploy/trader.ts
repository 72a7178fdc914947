import { Player } from 'shapewire';
import { join } from 'shapewire/client';
import { marketOf } from './game.ts';

// A client of version 1 that sells its items to other players. It runs in browsers too.

const { game, Sell } = marketOf(1);
const SALE_MS = 1000;

export interface Tally {
  readonly number: number;
  status: string;
  answered: number;
  /** Sales that may or may not have run. */
  unknown: number;
  /** Those of the servers that answered, each time that it changed. */
  readonly versions: number[];
  /** Milliseconds from the last frame of one room to the first of the next. */
  readonly pauses: number[];
  readonly errors: string[];
}

export async function startTrader(url: string, number: number, world: string, datagrams = false) {
  const tally: Tally = { number, status: 'connected', answered: 0, unknown: 0, versions: [], pauses: [], errors: [] };
  const log = { warn: () => {}, error: (error) => tally.errors.push(String(error)) };
  const room = await join(game, url, 'market', { token: String(number), options: { world }, datagrams, log });
  const players = room.world.query(Player);
  let heardAt = performance.now();
  room.onTick(() => room.status === 'connected' && (heardAt = performance.now()));
  room.onReenter(() => tally.pauses.push(performance.now() - heardAt));
  room.onStatus((status) => (tally.status = status));
  room.onClose(({ reason }) => reason !== 'left' && tally.errors.push(`closed: ${reason}`));

  const pending: Promise<unknown>[] = [];
  let sales = 0;
  const sell = () => {
    const [item] = room.player.children;
    const buyer = [...players][Math.floor(Math.random() * players.count)];
    const sale = room.call(Sell, { item: item ?? null, buyer, number: ++sales }).then(
      ({ version }) => {
        tally.answered++;
        if (tally.versions.at(-1) !== version) tally.versions.push(version);
      },
      ({ code }) => (tally.unknown += Number(code === 'outcomeUnknown' || code === 'timeout')),
    );
    pending.push(sale);
  };
  const timer = setInterval(sell, SALE_MS * (0.75 + Math.random() / 2));
  return {
    tally,
    async stop(): Promise<Tally> {
      clearInterval(timer);
      await Promise.all(pending);
      await room.leave();
      return tally;
    },
  };
}
