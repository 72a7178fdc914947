import type { StoredIds } from '../room/images/luggage.ts';
import type { RoomModel } from '../room/model.ts';
import type { Account } from '../room/players.ts';
import type { Session } from '../room/session.ts';
import type { AnyHandle } from '../world/handle.ts';
import type { Key, Stored, Write } from './database.ts';
import { demandLatest, type StoredHead } from './endings.ts';
import type { Entry } from './entries.ts';
import { accountHead, renamesFor, returnTo } from './heads.ts';
import { Loader, type LoaderParts } from './loader.ts';
import { Ledger } from './log/ledger.ts';
import { Replay } from './log/replay.ts';
import type { Recorder } from './recorder.ts';
import type { Ticket } from './ticket.ts';

export type AccountParts = LoaderParts &
  Pick<RoomModel, 'game' | 'teams' | 'moves' | 'time'> & {
    readonly recorder: Recorder;
    /** The name of the room's world. */
    readonly world: string | null;
    /** Those that are being stored. */
    readonly stored: Map<Session, OpenAccount>;
    /** Those that have a player. */
    readonly playing: Map<Session, OpenAccount>;
    /** Writes all that has changed to the ledgers. */
    record(): void;
    /** The last write of a ledger, for the next commit. */
    release(ledger: Ledger<Entry>, write: Write): void;
  };

export function signInsIn(replay: Replay): number {
  Array.from(replay.run());
  return replay.head.sessions?.signIns ?? 0;
}

/** An account that this room has claimed, from then until it is let go. */
export class OpenAccount implements Account, StoredIds {
  readonly name: string;
  readonly ledger: Ledger<Entry>;
  /** It had been stored before. */
  readonly isRestored: boolean;
  /** How often it has been signed in to, this time included. Coming back after a deploy or a crash is no new time. */
  signIns = 0;
  private readonly parts: AccountParts;
  private readonly storedTick: number;
  private replay: Replay | undefined;
  private head: StoredHead = {};
  private session: Session | undefined;
  /** What its head was last made from. */
  private viewVersion = -1;
  private characterScope = -1;
  private isReleased = false;

  constructor(parts: AccountParts, key: Key, epoch: number, stored: Stored) {
    this.parts = parts;
    this.name = key.name;
    this.ledger = new Ledger(key, epoch, stored);
    this.isRestored = stored.next > stored.first;
    this.storedTick = stored.tick;
    this.replay = new Replay(key, stored);
  }

  get isStored(): boolean {
    return this.session !== undefined && this.parts.stored.has(this.session);
  }

  /** Reads what is stored. Throws if the ticket is from before a later sign-in. */
  admit(ticket: Ticket | undefined): void {
    const latest = signInsIn(this.replay as Replay);
    if (ticket) demandLatest(ticket, latest);
    // A crash may have lost the ticket's own sign-in.
    this.signIns = ticket?.signIns === latest ? latest : latest + 1;
  }

  load(session: Session): readonly AnyHandle[] {
    const { parts, ledger, storedTick } = this;
    const { store, recorder, time, world } = parts;
    const replay = this.replay as Replay;
    this.replay = undefined;
    const { head } = replay;
    const isSameClock = world !== null && head.world === world && storedTick <= time.tick;
    const loader = new Loader(parts, ledger, replay);
    // What was deleted on this tick must not be found by its id.
    store.preview(recorder);
    Array.from(loader.run(isSameClock ? 0 : time.tick - storedTick, session));
    this.head = { ...head, renames: renamesFor(parts, head), sessions: { signIns: this.signIns } };
    this.session = session;
    parts.playing.set(session, this);
    if (this.isRestored) this.confirm();
    const whereabouts = head.whereabouts?.find((each) => each.world === world);
    if (whereabouts) returnTo(parts, session, whereabouts);
    return loader.made;
  }

  idAt(slot: number): number {
    return this.parts.entries.ensure(slot).id;
  }

  slotWith(id: number): number {
    const entry = this.parts.entries.withId(id);
    return entry?.ledger === this.ledger ? entry.slot : 0;
  }

  confirm(): void {
    const { session, parts } = this;
    if (!session || session.isOver || this.isStored) return;
    parts.stored.set(session, this);
    parts.recorder.touch(this.ledger);
    for (const root of [session.player, session.character]) if (root) parts.recorder.review(parts.store.slotOf(root));
  }

  /** Brings its team and its area up to date. */
  updateHead(): void {
    const { parts, ledger } = this;
    const session = this.session as Session;
    const { character } = session;
    const characterScope = character ? parts.store.scopeIdAt(parts.store.slotOf(character)) : 0;
    if (session.isOver || (session.viewVersion === this.viewVersion && characterScope === this.characterScope)) return;
    this.viewVersion = session.viewVersion;
    this.characterScope = characterScope;
    if (ledger.setHead(JSON.stringify(accountHead(parts, session, parts.world, this.head))))
      parts.recorder.touch(ledger);
  }

  noteLeaving(): void {
    this.updateHead();
  }

  seal(): void {
    const { store, entries, plans, time } = this.parts;
    this.parts.record();
    const leaving = new Map<number, number>();
    entries.pruneAbsent();
    for (const entry of this.ledger.items()) {
      if (entry.dormant) continue;
      const netId = store.netIdAt(entry.slot);
      if (store.references.isHeld(netId)) leaving.set(netId, entries.absentFor(entry.id).netId);
      entries.remove(entry);
    }
    store.redirect(leaving, (table, column) => plans[table.index]?.columns.includes(column) === true);
    this.end(time.tick);
  }

  /** Unless it has been sealed, it stays in the database as it was. */
  release(): void {
    if (!this.isReleased) this.end(this.storedTick);
  }

  private end(tick: number): void {
    const { parts, ledger, session } = this;
    this.isReleased = true;
    if (session) for (const sessions of [parts.stored, parts.playing]) sessions.delete(session);
    parts.release(ledger, ledger.take(tick, true));
  }
}
