import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from '@colyseus/sdk';
import { answerParent } from '../load/child.ts';
import { type Bot, COMMAND_RATE, drift, GRID, SEATS, THINGS } from './match.ts';
import { type Peer, sideOf } from './sides.ts';

/** Rooms start at random, this far apart on average, so that their ticks fall at all phases. */
const STARTING_GAP_MS = 40;
const STEP = (GRID.max - GRID.min) / (2 ** GRID.bits - 1);

interface Player {
  readonly bot: Bot;
  /** Its last command. */
  x: number;
}

let matches: Player[][] = [];
const timers: NodeJS.Timeout[] = [];
let commands = 0;

const ascending = (values: readonly number[]): number[] => values.toSorted((a, b) => a - b);
const agree = (seen: readonly number[], truth: readonly number[]): boolean =>
  seen.length === truth.length && seen.every((value, i) => Math.abs(value - truth[i]) <= STEP);

function steer(player: Player): void {
  player.x = Math.random() * 100;
  player.bot.steer(player.x);
  commands++;
}

const api = {
  /** Returns the rooms' ids. */
  async join(peer: Peer, address: string, rooms: number) {
    const { join } = await sideOf(peer);
    const client = new Client(address);
    const fill = async (): Promise<Player[]> => {
      await sleep(Math.random() * STARTING_GAP_MS * rooms);
      const players: Player[] = [];
      while (players.length < SEATS) players.push({ bot: await join(client, players[0]?.bot.roomId), x: 0 });
      return players;
    };
    matches = await Promise.all(Array.from({ length: rooms }, fill));
    return matches.map(([{ bot }]) => bot.roomId);
  },

  async play() {
    const gapMs = 1000 / COMMAND_RATE;
    const start = async (player: Player): Promise<void> => {
      await sleep(Math.random() * gapMs);
      steer(player);
      timers.push(setInterval(steer, gapMs, player));
    };
    await Promise.all(matches.flat().map(start));
  },

  /** Returns how many commands were sent in all. */
  rest() {
    for (const timer of timers) clearInterval(timer);
    return commands;
  },

  /** How many clients lack their room's things as of its time, or any of its players' last commands. */
  countWrong(seconds: number[]) {
    return matches.flatMap((players, room) => {
      const things = Array.from({ length: 2 * THINGS }, (_, axis) => drift(axis, seconds[room]));
      const steered = ascending(players.map(({ x }) => x));
      const sights = players.map(({ bot }) => bot.sight());
      return sights.filter((sight) => !agree(sight.things, things) || !agree(ascending(sight.players), steered));
    }).length;
  },
};

export type BotsApi = typeof api;

answerParent(api);
