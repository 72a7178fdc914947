import { existsSync, readFileSync, rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { Books, type Life } from './books.ts';
import { chestsOf, DurableTrade, type Stock, Trade, type Traded } from './game.ts';
import type { Server } from './servers.ts';
import { stockOf, type Visit, visit } from './visits.ts';

const PLAYERS = 6;
const LONGEST_PLAY_MS = 2000;
/** The share of restarts that are killed in their turn, somewhere between starting and loading. */
const INTERRUPTED = 0.15;
const TAKEOVER_ENDS_MS = 7500;

export interface RealmOptions {
  readonly name: string;
  start(): Promise<Server>;
  /** The file that its servers note their trades in. */
  readonly journal: string;
  /** The next server is already running when one is killed, as where processes share a database. */
  readonly hasStandby: boolean;
  readonly random: () => number;
}

/** Two towns and the players who go between them, on one server after another. */
export class Realm {
  readonly counts = { durable: 0, leaves: 0, secondSignIns: 0, killsWhileRecovering: 0 };
  private readonly options: RealmOptions;
  private readonly towns: string[];
  private readonly accounts: string[];
  private readonly books: Books;
  private readonly visits = new Set<Visit>();
  private server: Server;
  private standby: Server | undefined;
  private url: string;
  private seats: { room: Visit; town: string }[] = [];
  private answered = new Map<string, number>();

  constructor(options: RealmOptions) {
    this.options = options;
    this.towns = ['east', 'west'].map((side) => `${options.name} ${side}`);
    this.accounts = Array.from({ length: PLAYERS }, (_, at) => `${options.name} player ${at}`);
    this.books = new Books(this.towns, this.accounts);
  }

  log(): string {
    return this.server.output();
  }

  /** Moves on to the next server, and seats everyone. Resolves with when it was found listening. */
  async open(): Promise<number> {
    this.server = this.standby ?? (await this.options.start());
    this.standby = undefined;
    this.url = await this.server.listening;
    const listeningAt = Date.now();
    this.seats = await Promise.all(this.accounts.map((account, at) => this.seat(account, this.towns[at % 2])));
    return listeningAt;
  }

  /** Plays, kills the server in the middle of it, and checks what the next one has. */
  async crash() {
    await this.startStandby();
    const { answered, killedAt } = await this.playUntilKilled();
    const lastKill = this.options.random() < INTERRUPTED ? await this.killWhileRecovering() : killedAt;
    const listeningAt = await this.open();
    const stocks = new Map<string, Stock>();
    for (const { room, town } of this.seats.slice(0, 2)) stocks.set(town, await stockOf(room));
    const times = { sinceKillMs: Date.now() - lastKill, sinceListeningMs: Date.now() - listeningAt };
    return { ...this.books.settle({ journal: this.takeJournal(), answered, killedAt }, stocks), ...times };
  }

  /** Resolves with the time of the kill. */
  async close(): Promise<number> {
    const killed = this.server.kill();
    const killedAt = Date.now();
    await killed;
    // Answers that were on their way still count.
    await sleep(20);
    for (const room of this.visits) void room.leave();
    return killedAt;
  }

  private async startStandby(): Promise<void> {
    if (!this.options.hasStandby) return;
    this.standby = await this.options.start();
    await this.standby.listening;
  }

  private async killWhileRecovering(): Promise<number> {
    const { random, start, hasStandby } = this.options;
    const doomed = (this.standby ??= await start());
    const opening = this.open().catch(() => {});
    if (hasStandby) await Promise.all([this.startStandby(), sleep(random() * TAKEOVER_ENDS_MS)]);
    else if (random() < 0.5) await sleep(random() * 1000);
    else await doomed.listening.then(() => sleep(random() * 200));
    const killedAt = await this.close();
    await opening;
    this.counts.killsWhileRecovering++;
    return killedAt;
  }

  private takeJournal(): Traded[] {
    const { journal } = this.options;
    const lines = existsSync(journal) ? readFileSync(journal, 'utf8').split('\n').slice(0, -1) : [];
    rmSync(journal, { force: true });
    return lines.map((line) => JSON.parse(line));
  }

  private async playUntilKilled(): Promise<Omit<Life, 'journal'>> {
    const { random } = this.options;
    // Durable calls and leaves bring commits forward, so some games have none.
    const isCalm = random() < 0.35;
    const game = { isCalm, isOver: false };
    const answered = (this.answered = new Map());
    const playing = Promise.all(this.accounts.map((account, at) => this.play(account, this.seats[at], game)));
    await Promise.race([playing, sleep(random() * LONGEST_PLAY_MS)]).finally(() => (game.isOver = true));
    const killedAt = await this.close();
    const complaint = this.log().match(/^(?!{"level":[1-4]0,).+$/m);
    if (complaint) throw new Error(`the server complained: ${complaint[0]}`);
    return { answered, killedAt };
  }

  private async play(account: string, seat: Realm['seats'][0], game: { isCalm: boolean; isOver: boolean }) {
    const { random } = this.options;
    try {
      while (!game.isOver) {
        const move = game.isCalm ? 1 : random();
        if (move < 0.08) {
          const isLeaving = move < 0.05;
          if (isLeaving) void seat.room.leave();
          seat = await this.seat(account, this.pick(this.towns));
          this.counts[isLeaving ? 'leaves' : 'secondSignIns']++;
        } else await this.trade(account, seat, move < 0.4);
        await sleep(random() * 30);
      }
    } catch (error) {
      if (!game.isOver) throw error;
    }
    if (game.isOver) void seat.room.leave();
  }

  private async trade(account: string, { room, town }: Realm['seats'][0], isDurable: boolean): Promise<void> {
    const { answered } = this;
    const { random } = this.options;
    const partner = this.pick(random() < 0.5 ? chestsOf(town) : this.accounts.filter((other) => other !== account));
    const [from, to] = random() < 0.5 ? [account, partner] : [partner, account];
    try {
      const { number } = await room.call(isDurable ? DurableTrade : Trade, {
        from,
        to,
        gold: Math.ceil(random() * 99),
      });
      if (!isDurable) return;
      answered.set(town, Math.max(number, answered.get(town) ?? 0));
      this.counts.durable++;
    } catch (error) {
      if (error.code !== 'absent') throw error;
    }
  }

  private async seat(account: string, town: string) {
    const room = await visit(this.url, town, account);
    this.visits.add(room);
    room.onClose(() => this.visits.delete(room));
    return { room, town };
  }

  private pick<T>(among: readonly T[]): T {
    return among[Math.floor(this.options.random() * among.length)];
  }
}
