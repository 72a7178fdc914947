import type { Sighting } from './check.ts';
import type { Bot, BotEvents } from './peer.ts';
import { COMMAND_RATE, randomYaw, wrapYaw } from './rules.ts';

/** One timer drives every bot, a few at a time, so that commands arrive evenly. */
const PULSE_MS = 5;
/** The most that one command turns a character, in radians. */
const MOST_TURN = 0.3;
/** The share of the bots that are replaced each second, with churn. */
const REPLACED_EACH_SECOND = 0.05;
const JOIN_MS = 30_000;

interface Member {
  bot: Bot;
  yaw: number;
  sighting: Omit<Sighting, 'sessionId'>;
}

/** The bots of one process. */
export class Swarm {
  readonly members: Member[] = [];
  /** Why each bot that was dropped, or could not join, was. */
  readonly drops: string[] = [];
  readonly failedJoins: string[] = [];
  commands = 0;
  rejoins = 0;
  private readonly connect: (events: BotEvents) => Promise<Bot>;
  private readonly replacing = new Set<Promise<void>>();
  private timers: NodeJS.Timeout[] = [];
  private sample: readonly Member[] = [];

  constructor(connect: (events: BotEvents) => Promise<Bot>) {
    this.connect = connect;
  }

  async add(): Promise<void> {
    const member = { yaw: randomYaw(), sighting: { ticksLate: 0, units: null } } as Member;
    let timer: NodeJS.Timeout | undefined;
    const joining = this.connect({
      marked: (ticksLate) => {
        if (this.sample.includes(member)) member.sighting = { ticksLate, units: member.bot.view() };
      },
      dropped: (reason) => {
        if (this.remove(member)) this.drops.push(reason);
      },
    });
    try {
      const late = new Promise<never>((_, reject) => (timer = setTimeout(reject, JOIN_MS, 'no first view in time')));
      member.bot = await Promise.race([joining, late]);
      this.members.push(member);
    } catch (error) {
      this.failedJoins.push(String(error));
    } finally {
      clearTimeout(timer);
    }
  }

  play(churn: boolean): void {
    let next = 0;
    this.every(PULSE_MS, COMMAND_RATE, () => {
      next = (next + 1) % this.members.length;
      const member = this.members[next];
      member.yaw = wrapYaw(member.yaw + (Math.random() * 2 - 1) * MOST_TURN);
      member.bot.steer(member.yaw);
      this.commands++;
    });
    if (churn) this.every(100, REPLACED_EACH_SECOND, () => this.replaceOne());
  }

  /** Stops sending and churning, and has up to `count` bots keep what they hold when the mark comes. */
  async rest(count: number): Promise<void> {
    for (const timer of this.timers.splice(0)) clearInterval(timer);
    await Promise.all(this.replacing);
    const stride = Math.ceil(this.members.length / count);
    this.sample = this.members.filter((_, i) => i % stride === 0);
  }

  sightings(): Sighting[] {
    return this.sample.map(({ bot, sighting }) => ({ sessionId: bot.sessionId, ...sighting }));
  }

  /** Runs `act` so many times a second for each bot. What falls more than a second behind is not made up for. */
  private every(pulseMs: number, rate: number, act: () => void): void {
    let last = performance.now();
    let due = 0;
    const pulse = (): void => {
      const now = performance.now();
      due += Math.min(1, (now - last) / 1000) * rate * this.members.length;
      last = now;
      for (; due >= 1 && this.members.length > 0; due--) act();
    };
    this.timers.push(setInterval(pulse, pulseMs));
  }

  private replaceOne(): void {
    const member = this.members[Math.floor(Math.random() * this.members.length)];
    this.remove(member);
    const replaced = member.bot.leave().then(async () => {
      await this.add();
      this.rejoins++;
      this.replacing.delete(replaced);
    });
    this.replacing.add(replaced);
  }

  private remove(member: Member): boolean {
    const place = this.members.indexOf(member);
    if (place >= 0) this.members.splice(place, 1);
    return place >= 0;
  }
}
