import { typed } from '../codec/typed.ts';
import { Gate } from '../gate/gate.ts';
import type { RequestHooks } from '../gate/requests.ts';
import { Replication } from '../replication/replication.ts';
import type { Connection } from '../room/connection.ts';
import { buildModel, type RoomModel } from '../room/model.ts';
import type { Log } from '../room/reporter.ts';
import type { RoomStats } from '../room/stats.ts';
import type { RoomTime } from '../room/time.ts';
import { World } from '../room/world.ts';
import type { Game } from '../shape/catalog.ts';
import { Saving, type SavingHost } from '../storage/saving.ts';
import type { CompiledGame } from './compile.ts';
import { Connections } from './connections.ts';

export interface EngineOptions {
  readonly hooks: RequestHooks;
  readonly log: Log;
  readonly now: number;
  /** Hears that nothing more can be saved. */
  onSavingFailed?(error: unknown): void;
  /** Where the counters start, for trying them near their ends. */
  readonly firstTick?: number;
  readonly firstGeneration?: number;
}

/** Any burst has room for a shorter one. */
const LEAST_STALL_MS = 50;

/** One room, apart from any socket or clock: bytes and time go in, and bytes come out through sockets. */
export class Engine<G extends Game = Game> {
  readonly compiled: CompiledGame;
  readonly model: RoomModel;
  readonly world: World<G>;
  readonly gate: Gate;
  readonly replication: Replication;
  readonly connections: Connections;
  /** Set in a room that stores something. */
  saving: Saving | undefined = undefined;
  private readonly onSavingFailed: (error: unknown) => void;
  private readonly time: { -readonly [Key in keyof RoomTime]: RoomTime[Key] };

  constructor(compiled: CompiledGame, options: EngineOptions) {
    const { hooks, log, now, firstTick = 1, firstGeneration = 0 } = options;
    const { game, layout, settings, archetypes, grid, viewGrid, settleTicks } = compiled;
    const { limits, viewRadius, bytesPerSecond, tickRate } = settings;
    const time = { tick: firstTick, now, running: 0, dilation: 1, seconds: 1 / tickRate, isPaused: false };
    const model = buildModel(
      { game, layout, limits, grid, viewGrid, viewRadius, time, log },
      { archetypes, firstGeneration },
    );
    const gate = new Gate(model, hooks, settleTicks, {
      create: (archetype, values, options) => typed(this.world.create(archetype, typed(values), typed(options))),
      emit: (event, payload, route) => this.replication.emit(event, payload, typed(route)),
    });
    const replication = new Replication(model, {
      encoders: archetypes.map(({ encoder }) => encoder),
      bytesPerSecond,
      connectionOf: (session) => this.connections.of(session),
    });
    this.compiled = compiled;
    this.time = time;
    this.onSavingFailed = options.onSavingFailed ?? model.reporter.report;
    this.model = model;
    this.world = new World(model);
    this.gate = gate;
    this.replication = replication;
    this.connections = new Connections({ ...model, gate, replication }, settings.datagrams);
  }

  get stats(): RoomStats {
    const { stats } = this.model;
    const { encoders } = this.replication;
    Object.assign(stats.bytesEncoded, encoders.bytesByArchetype());
    return stats;
  }

  /** Before the first tick. */
  startSaving(host: SavingHost): Saving {
    const { model, compiled } = this;
    this.saving = new Saving(
      model,
      compiled.archetypes.map(({ saved }) => saved),
      host,
      {
        resumeAt: (tick) => this.resumeAt(tick),
        onFailure: this.onSavingFailed,
      },
    );
    this.gate.awaitCommits(this.saving);
    return this.saving;
  }

  /** Before the first tick, for a world that had come this far. */
  resumeAt(tick: number): void {
    this.time.tick = Math.max(this.time.tick, tick);
  }

  /** Makes each tick this many nominal ticks long. */
  dilate(dilation: number): void {
    this.time.dilation = dilation;
    this.time.seconds = dilation / this.compiled.settings.tickRate;
  }

  /** Takes the packet that starts at `at`. */
  receive(connection: Connection, bytes: Uint8Array, at: number, unreliably: boolean, now: number): void {
    this.moveTimeTo(now);
    this.connections.receive(connection, bytes, at, unreliably);
    this.connections.closeExpelled();
  }

  /** Holds a message that is not ours to the limits, and delivers it if it passes. */
  receiveForeign(connection: Connection, length: number, deliver: () => void, now: number): void {
    this.moveTimeTo(now);
    this.gate.receiveForeign(connection, length, deliver);
    this.connections.closeExpelled();
  }

  /** Runs what clients sent for this tick. The game's own step comes between this and `endTick`. */
  beginTick(now: number, isPaused = false): void {
    this.time.isPaused = isPaused;
    this.moveTimeTo(now);
    this.connections.expireHellos();
    const changed = this.model.attendance.pass(this.time.seconds * 1000);
    if (changed.length > 0) this.model.moves.followAttendance(changed);
    this.gate.beginTick();
    this.replication.noteHandlersWrites();
  }

  endTick(): void {
    const { gate, replication, connections } = this;
    const { store, listeners } = this.model;
    // The last of the game's code: its `onChange` listeners, its rules and its computed values.
    store.clearDeadEntries();
    listeners.tellChanges();
    this.model.nesting.endTick();
    this.model.control.settle();
    replication.look();
    gate.beforeSending();
    store.derive();
    // From here the world stands still.
    replication.collect(connections.needExactValues);
    gate.acknowledgeInputs();
    replication.send();
    gate.afterSending();
    store.recycle();
    this.time.tick++;
    this.saving?.tickEnded();
    connections.closeFinished();
  }

  /** Throws unless the engine's parts agree. It takes time for each entity, and only the simulator calls it. */
  verify(): void {
    const { store, entities, ownership, scopes, audiences, containment } = this.model;
    for (const part of [store, entities, ownership, scopes, audiences, containment, this.replication]) part.verify();
  }

  /** Time comes at least with each tick, so a longer gap is one in which the process read nothing. */
  private moveTimeTo(now: number): void {
    const { time } = this;
    const stalledMs = now - time.now - time.seconds * 1000;
    time.running += now - time.now - Math.max(0, stalledMs);
    time.now = now;
    if (stalledMs > LEAST_STALL_MS) this.gate.noteStall(stalledMs);
  }
}
