import { type Client, CloseCode, type Presence, RoomInternalState } from '@colyseus/core';
import { pino } from 'pino';
import type { Binding } from '../colyseus/binding.ts';
import { type Environment, withEnvironment } from '../colyseus/environment.ts';
import { internalsOf } from '../colyseus/internals.ts';
import { Load } from '../colyseus/load.ts';
import { bindingOf, type ReplicatedRoom } from '../colyseus/room.ts';
import { beginShutdown } from '../colyseus/shutdown.ts';
import type { RoomNetwork } from '../colyseus/travel/letters.ts';
import type { Link } from './link.ts';
import type { LogLine, SimulateOptions } from './options.ts';
import { seededRandom } from './random.ts';
import type { Scheduler } from './scheduler.ts';
import type { Store, StoreConnection } from './store.ts';
import { VirtualProcess } from './virtual-process.ts';
import { VirtualSocket } from './virtual-socket.ts';

export type RoomClass = (new () => object) & { worldOf?(options: object): unknown };

/** What all the processes of a simulation share. */
export interface Surroundings extends Pick<SimulateOptions, 'firstTick' | 'firstGeneration' | 'quiet'> {
  readonly seed: number;
  readonly scheduler: Scheduler;
  readonly store: Store;
  readonly presence: Presence;
  readonly logs: LogLine[];
  tickCost(): number;
}

const SLOTS_VERIFIED_A_TICK = 200;
const HOOKS = ['onJoin', 'onDrop', 'onReconnect', 'onLeave', 'onDispose'] as const;

/** One room, in a process of its own. */
export class HostedRoom {
  readonly room: ReplicatedRoom;
  readonly binding: Binding;
  readonly process: VirtualProcess;
  ticks = 0;
  private readonly around: Surroundings;
  private readonly connection: StoreConnection;
  private readonly sockets = new Map<Client, { readonly socket: VirtualSocket; readonly link: Link }>();
  /** Its `onDispose` has finished. */
  private isDisposed = false;

  constructor(around: Surroundings, RoomClass: RoomClass, networkFor: (process: VirtualProcess) => RoomNetwork) {
    const { scheduler, store } = around;
    this.around = around;
    this.process = new VirtualProcess(scheduler.time);
    this.connection = store.connect(this.process);
    this.room = withEnvironment(this.environment(networkFor(this.process)), () => new RoomClass()) as ReplicatedRoom;
    const binding = bindingOf(this.room);
    if (!binding) throw new TypeError('simulate() takes a class that extends replicatedRoom()');
    this.binding = binding;
    binding.loop.onTicked.add(() => this.ticked());
    Object.assign(this.room.clock, { now: scheduler.time.now });
    internalsOf(this.room)._events.once('disconnect', () => (this.isDisposed = true));
  }

  /** It has been created, and has neither begun to close nor crashed. */
  get isOpen(): boolean {
    return !this.process.isDead && internalsOf(this.room)._internalState === RoomInternalState.CREATED;
  }

  get hasEnded(): boolean {
    return this.process.isDead || this.isDisposed;
  }

  /** Does what Colyseus's matchmaker does with a room that it has just constructed. */
  async create(roomName: string, roomId: string, options: object): Promise<void> {
    const { room, around } = this;
    const internals = internalsOf(room);
    room.roomId = roomId;
    internals.__init();
    room.roomName = roomName;
    room.presence = around.presence;
    internals._listing = { roomId, name: roomName, clients: 0 };
    // The room lasts until it is closed, whoever comes and goes.
    room.autoDispose = false;
    try {
      await around.scheduler.waitFor(this.process.ask(async () => room.onCreate?.(options)));
    } catch (error) {
      if (!this.process.isDead) internals._events.emit('dispose');
      throw error;
    }
    room.autoDispose = false;
    internals._internalState = RoomInternalState.CREATED;
  }

  openSocket(link: Link, sessionId: string): VirtualSocket {
    const socket = new VirtualSocket(link, this.process, sessionId, this.room.roomName, this.room.roomId);
    link.attach(socket);
    this.sockets.set(socket.client, { socket, link });
    return socket;
  }

  /** A promise of the game's cannot be kept from going on, so everything that it could reach is cut off. */
  crash(keepsLease: boolean): void {
    if (this.hasEnded) return;
    this.process.kill();
    for (const hook of HOOKS) this.room[hook] = () => {};
    this.stopRealTimers();
    if (!keepsLease) this.connection.retireHolders();
    for (const { socket } of this.sockets.values()) socket.cut();
  }

  /** As on SIGTERM, with no time to drain. A process that is paused cannot answer it, and is killed. */
  async shutDown(): Promise<void> {
    const { scheduler } = this.around;
    if (this.isOpen && !this.process.isPaused)
      await scheduler.until(scheduler.waitFor(this.process.ask(() => beginShutdown(this.room, 0))));
    await this.close(CloseCode.SERVER_SHUTDOWN);
  }

  async close(code?: number): Promise<void> {
    const { scheduler } = this.around;
    if (this.process.isPaused) this.crash(false);
    await scheduler.advance(0);
    if (this.isOpen) await scheduler.until(scheduler.waitFor(this.process.ask(() => this.room.disconnect(code))));
    else if (!this.hasEnded) await this.finishClosing();
    this.stopRealTimers();
  }

  /** The game has closed the room, or it is still being created. */
  private async finishClosing(): Promise<void> {
    const { scheduler } = this.around;
    const { _events, _internalState } = internalsOf(this.room);
    if (_internalState === RoomInternalState.CREATING) return this.crash(false);
    const disposed = this.process.ask(() => new Promise((resolve) => _events.once('disconnect', resolve)));
    await scheduler.until(scheduler.waitFor(disposed));
  }

  private stopRealTimers(): void {
    const { _reservedSeatTimeouts, _autoDisposeTimeout, _simulationInterval } = internalsOf(this.room);
    for (const timer of [...Object.values(_reservedSeatTimeouts), _autoDisposeTimeout]) clearTimeout(timer);
    clearInterval(_simulationInterval as NodeJS.Timeout);
  }

  private environment(rooms: RoomNetwork): Environment {
    const { process, around } = this;
    const { firstTick, firstGeneration, scheduler, seed, store } = around;
    const write = (line: string): void => this.log(JSON.parse(line));
    return {
      isSimulated: true,
      rooms,
      firstTick,
      firstGeneration,
      now: scheduler.time.now,
      after: process.after,
      load: new Load(() => process.busyMs),
      measure: (tick) => {
        tick();
        process.charge(around.tickCost());
        return around.tickCost();
      },
      logFor: (bindings) =>
        pino({ base: bindings, timestamp: false, formatters: { level: (level) => ({ level }) } }, { write }),
      logClock: scheduler.time,
      openDatagrams: (client, receive) => this.sockets.get(client)?.link.openServerEnd(process, receive),
      database: async () => this.connection.database,
      random: seededRandom(seed + 0x3000_0005 * store.connections),
    };
  }

  private log(line: LogLine): void {
    const { logs, quiet } = this.around;
    if (this.process.isDead) return;
    logs.push(line);
    if (line.level === 'error' && !quiet) console.error(line.msg, (line.err as Error | undefined)?.stack ?? '');
  }

  /** Checks the engine's invariants: on every tick in a small world, and in a large one as often as stays cheap. */
  private ticked(): void {
    const { engine } = this.binding;
    const { store } = engine.model;
    if (++this.ticks % Math.ceil((store.slotCount / SLOTS_VERIFIED_A_TICK) ** 1.5) !== 0) return;
    try {
      engine.verify();
    } catch (error) {
      this.around.scheduler.errors.push(error);
    }
  }
}
