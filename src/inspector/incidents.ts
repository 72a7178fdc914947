import { inspect } from 'node:util';
import type { MismatchPacket } from '../protocol/client-packets.ts';
import type { Session } from '../room/session.ts';
import type { RecentRefusal } from '../room/stats.ts';
import type { RoomTime } from '../room/time.ts';
import type { FaultDetails, Witness } from '../room/witness.ts';
import { nameOf } from './names.ts';
import { cut } from './preview.ts';
import type { ErrorReport, MismatchReport, RefusalReport } from './reports.ts';

const MOST_ERRORS = 20;
const MOST_MISMATCHES = 100;
const LONGEST_LINE = 300;
const LONGEST_STACK = 4000;

/** Reading what was thrown runs the game's code. */
function carefully(read: () => string, longest: number): string {
  try {
    return cut(read(), longest);
  } catch {
    return 'something that cannot be read';
  }
}

const described = (thrown: unknown): string => inspect(thrown, { customInspect: false });

/** Makes an entry the newest of a map, and drops the oldest once there are too many. */
function renew<Value>(map: Map<string, Value>, key: string, value: Value, most: number): void {
  map.delete(key);
  map.set(key, value);
  if (map.size > most) map.delete(map.keys().next().value as string);
}

/** What has lately gone wrong in a room, with the names that its players had then. */
export class Incidents implements Witness {
  private readonly time: RoomTime;
  private readonly sessionOf: (sessionId: string) => Session | undefined;
  private readonly refusedNames = new WeakMap<RecentRefusal, string>();
  /** A stack is read only when it is asked for, since that costs more than the throw did. */
  private readonly thrown = new Map<string, Omit<ErrorReport, 'stack'> & { readonly error: unknown }>();
  private readonly mismatched = new Map<string, MismatchReport>();
  private errorKinds = 0;

  constructor(time: RoomTime, sessionOf: Incidents['sessionOf']) {
    this.time = time;
    this.sessionOf = sessionOf;
  }

  refused(refusal: RecentRefusal, session: Session | undefined): void {
    if (session) this.refusedNames.set(refusal, nameOf(session).name);
  }

  threw(error: unknown, { sessionId, subject = '' }: FaultDetails): void {
    const summary = carefully(() => (error instanceof Error ? String(error) : described(error)), LONGEST_LINE);
    const kind = `${subject} ${summary}`.replace(/\d+/g, '');
    const { id = ++this.errorKinds, count = 0 } = this.thrown.get(kind) ?? {};
    const player = sessionId === undefined ? null : this.nameWith(sessionId);
    const report = { id, count: count + 1, tick: this.time.tick, player, subject, summary, error };
    renew(this.thrown, kind, report, MOST_ERRORS);
  }

  mispredicted(session: Session, { message, field, count, predicted, actual }: MismatchPacket): void {
    // A client that made fields up could push everyone else's reports out.
    if (!(message.reply.spec[1] as string[][]).some(([name]) => name === field)) return;
    const key = `${session.sessionId} ${message.name} ${field}`;
    const total = (this.mismatched.get(key)?.count ?? 0) + count;
    const latest = { tick: this.time.tick, player: nameOf(session).name, predicted, actual };
    renew(this.mismatched, key, { input: message.name, field, count: total, ...latest }, MOST_MISMATCHES);
  }

  describe(refusal: RecentRefusal): RefusalReport {
    const [code, subject, message] = [refusal.code, refusal.subject, refusal.message].map((text) =>
      carefully(() => String(text), LONGEST_LINE),
    );
    const player = this.refusedNames.get(refusal) ?? this.nameWith(refusal.sessionId);
    return { tick: refusal.tick, player, code, subject, message };
  }

  get errors(): ErrorReport[] {
    return [...this.thrown.values()]
      .reverse()
      .map(({ error, ...report }) => ({ ...report, stack: carefully(() => described(error), LONGEST_STACK) }));
  }

  get mismatches(): MismatchReport[] {
    return [...this.mismatched.values()].reverse();
  }

  private nameWith(sessionId: string): string {
    const session = this.sessionOf(sessionId);
    return session ? nameOf(session).name : sessionId;
  }
}
