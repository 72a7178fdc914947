import { setImmediate as nextTurn } from 'node:timers/promises';
import type { ImageHead } from '../room/images/image.ts';
import type { RoomModel } from '../room/model.ts';
import type { Session } from '../room/session.ts';
import { Listeners } from '../world/listeners.ts';
import { Committer } from './committer.ts';
import { type Database, type Key, StorageError, type Stored, type Write } from './database.ts';
import { Endings } from './endings.ts';
import { Entries, type Entry } from './entries.ts';
import { renamesFor, worldHead } from './heads.ts';
import { Holder } from './holder.ts';
import { Loader } from './loader.ts';
import { Ledger } from './log/ledger.ts';
import { Replay } from './log/replay.ts';
import { OpenAccount } from './open-account.ts';
import { Recorder } from './recorder.ts';
import type { SavedPlan } from './saved-plan.ts';
import { SignIns, type Visitor } from './sign-ins.ts';
import { newSecret } from './ticket.ts';
import type { Timers } from './timers.ts';

// The one idea here: a commit is a cut through the whole room at one instant, the world and every account in it, and the
// database takes it whole or not at all. So whatever moved between any two of them is in exactly one, after any crash.

/** What saving needs of the process around the room. */
export interface SavingHost extends Timers {
  database(): Promise<Database>;
  /** In [0, 1). */
  random(): number;
}

/** What it needs of the room's engine. */
export interface SavingEvents {
  /** The world was stored on this tick. */
  resumeAt(tick: number): void;
  /** Nothing more can be saved, so the room must close. */
  onFailure(error: unknown): void;
}

const LONGEST_STRETCH_MS = 20;
const ENDED = (): StorageError => new StorageError('fenced', 'The room has closed, and saves nothing more');

/** One room's world and accounts, from their loading to the last commit. */
export class Saving {
  /** The world had been stored before. */
  isRestored = false;
  /** Null in a room that stores only accounts. */
  worldName: string | null = null;
  /** There once a world has been loaded. */
  endings: Endings | undefined;
  /** Hears that a commit has landed, or has failed for good, once the room's `stats.commits` say so. */
  readonly onSettled = new Listeners<[hasLanded: boolean]>();
  private readonly model: RoomModel;
  private readonly host: SavingHost;
  private readonly parts: RoomModel & { entries: Entries; plans: readonly (SavedPlan | undefined)[] };
  private readonly holder: Holder;
  private readonly committer: Committer;
  private readonly recorder: Recorder;
  private readonly signIns: SignIns;
  private readonly stored = new Map<Session, OpenAccount>();
  private readonly playing = new Map<Session, OpenAccount>();
  /** Accounts with segments that the next commit takes, and the last writes of those that have left. */
  private readonly changed = new Set<Ledger<Entry>>();
  private readonly released: Write[] = [];
  private readonly witnesses = new Set<() => unknown>();
  private readonly events: SavingEvents;
  private world: Ledger<Entry> | undefined;
  private renames: ImageHead['renames'];
  private headVersion = -1;
  /** Nothing is written while `creating`, since a world that is half made would come back as it is. */
  private phase: 'loading' | 'creating' | 'running' | 'ended' = 'loading';

  constructor(model: RoomModel, plans: readonly (SavedPlan | undefined)[], host: SavingHost, events: SavingEvents) {
    const id = newSecret(() => host.random());
    const { stored, playing } = this;
    this.model = model;
    this.host = host;
    this.events = events;
    this.parts = { ...model, plans, entries: new Entries(model.store, () => host.random()) };
    this.holder = new Holder(id, host, () => host.database());
    this.recorder = new Recorder(this.parts, {
      world: () => this.world,
      of: (session) => stored.get(session)?.ledger,
      onHanded: (session) => playing.get(session)?.confirm(),
    });
    this.committer = new Committer({
      holder: this.holder,
      timers: host,
      log: model.log,
      outage: model.limits.storageOutage,
      cut: () => this.cut(),
      beforeWriting: () =>
        this.witnesses.size > 0 ? Promise.all([...this.witnesses].map((each) => each())) : undefined,
      onCommitted: (writes, wanted) => this.committed(writes, wanted),
      onFailure: (error) => {
        this.tellSettled(false);
        void this.abandon();
        events.onFailure(error);
      },
    });
    this.signIns = new SignIns(
      { holder: this.holder, timers: host, open: this.openAccount.bind(this) },
      () => this.committer.cuts,
    );
    model.stats.commits = this.committer.stats;
  }

  /** The commit that is under way, if one is. */
  get landing(): Promise<void> | undefined {
    return this.committer.landing;
  }

  get entries(): Entries {
    return this.parts.entries;
  }

  get hasWaitingSignIns(): boolean {
    return this.signIns.areWaiting;
  }

  /** Claims the world and loads it. Listeners for creations that are added before `start` hear of what was loaded. */
  async open(worldName: string | null): Promise<void> {
    this.worldName = worldName;
    await this.holder.enrol();
    this.committer.start();
    if (worldName !== null) await this.loadWorld({ kind: 'world', name: worldName });
    if (this.phase === 'ended') throw ENDED();
    this.phase = 'creating';
  }

  /** The game has made its world. Resolves once that is stored. */
  async start(): Promise<void> {
    this.model.listeners.forgetLoaded();
    this.model.scopes.forgetLoaded();
    await this.save();
  }

  /** Commits as soon as the code that is running has returned. */
  save(): Promise<void> {
    if (this.phase === 'loading') return Promise.reject(new Error('save() is for onCreate and later'));
    if (this.phase === 'creating') this.phase = 'running';
    return this.committer.now();
  }

  /** Resolves with the commit that is cut as this tick ends. */
  whenSaved(): Promise<void> {
    return this.committer.soon();
  }

  /** `witness` sees the room as each commit has it, and may make the database wait. Returns a function that ends this. */
  beforeEachWrite(witness: () => Promise<unknown> | undefined): () => void {
    this.witnesses.add(witness);
    return () => this.witnesses.delete(witness);
  }

  signIn(name: string, visitor: Visitor): Promise<OpenAccount> {
    return this.signIns.signIn(name, visitor);
  }

  accountOf(session: Session): OpenAccount | undefined {
    return this.playing.get(session);
  }

  tickEnded(): void {
    this.committer.tickEnded(this.model.time.seconds * 1000);
  }

  /** Commits for the last time, and lets go. A failure has been told to the host. */
  async close(): Promise<void> {
    if (this.phase === 'running') await this.committer.now().catch(() => {});
    await this.abandon();
  }

  /** Waits for the database no longer, which is a failure. */
  giveUp(problem: string): void {
    this.committer.giveUp(problem);
  }

  /** Lets go, and leaves the database with what has been committed. */
  async abandon(): Promise<void> {
    if (this.phase === 'ended') return;
    this.phase = 'ended';
    this.committer.stop(ENDED());
    this.signIns.endAll();
    await this.holder.retire();
  }

  private async loadWorld(key: Key): Promise<void> {
    const { store, entities, listeners } = this.model;
    const early = store.tables.find(({ index, roster }) => this.parts.plans[index] && roster.size > 0);
    if (early) {
      const advice = 'it would be made again with each restart. Make it in onCreate, if the world is not `restored`';
      throw new TypeError(`A ${early.plan.model.name} was made before the world was loaded, so ${advice}`);
    }
    const { epoch, stored } = await this.holder.claim(key, () => this.phase !== 'ended');
    const ledger = new Ledger<Entry>(key, epoch, stored);
    const replay = new Replay(key, stored);
    const loader = new Loader(this.parts, ledger, replay);
    this.isRestored = stored.next > stored.first;
    await this.work(replay.run());
    if (this.isRestored) this.events.resumeAt(stored.tick);
    await this.work(loader.run(0));
    this.world = ledger;
    this.endings = new Endings(this.model.time, replay.head.sessions);
    this.renames = renamesFor(this.model, replay.head);
    for (const entity of loader.made) if (entity.exists) entities.announce(store.slotOf(entity));
    for (const entity of loader.made) listeners.noteLoaded(store.tableOf(entity), entity);
  }

  /** It lets the process's other rooms tick, and this one renew its lease. */
  private async work(steps: Iterable<void>): Promise<void> {
    const { host } = this;
    let since = host.now();
    for (const _ of steps) {
      if (host.now() - since < LONGEST_STRETCH_MS) continue;
      await nextTurn();
      since = host.now();
    }
  }

  private openAccount(key: Key, epoch: number, stored: Stored): OpenAccount {
    const parts = {
      ...this.parts,
      recorder: this.recorder,
      world: this.worldName,
      stored: this.stored,
      playing: this.playing,
      record: () => this.record(),
      release: (ledger: Ledger<Entry>, write: Write) => {
        this.changed.delete(ledger);
        this.released.push(write);
        void this.committer.soon();
      },
    };
    return new OpenAccount(parts, key, epoch, stored);
  }

  private record(): void {
    this.recorder.record(
      () => this.updateHeads(),
      (ledger) => ledger === this.world || this.changed.add(ledger),
    );
  }

  private updateHeads(): void {
    const { world, model, endings } = this;
    for (const account of this.stored.values()) account.updateHead();
    if (!world || !endings || this.headVersion === model.scopes.version + endings.version) return;
    this.headVersion = model.scopes.version + endings.version;
    if (world.setHead(JSON.stringify(worldHead(model, this.renames, endings)))) this.recorder.touch(world);
  }

  private cut(): Write[] {
    if (this.phase !== 'running') return [];
    const { tick } = this.model.time;
    this.record();
    const ledgers = this.world ? [this.world, ...this.changed] : [...this.changed];
    this.changed.clear();
    return [...ledgers.map((ledger) => ledger.take(tick, false)), ...this.released.splice(0)];
  }

  private tellSettled(hasLanded: boolean): void {
    this.onSettled.call((err) => this.model.log.error({ err }, 'a listener for commits threw'), hasLanded);
  }

  private committed(writes: readonly Write[], wanted: readonly Key[]): void {
    this.tellSettled(true);
    for (const { key, release } of writes) if (release) this.signIns.end(key.name);
    for (const { kind, name } of wanted) if (kind === 'account') this.signIns.noteWanted(name, this.committer.cuts);
  }
}
