import type { Dialer, SocketEvents } from '../../client-sdk/connection/dialer.ts';
import { ClientRoom } from '../../client-sdk/room.ts';
import { Runtime } from '../../client-sdk/runtime.ts';
import { typed } from '../codec/typed.ts';
import { currentEnvironment } from '../colyseus/environment.ts';
import { FaultLog } from '../colyseus/fault-log.ts';
import { logClock, logger } from '../colyseus/logger.ts';
import { compileGame } from '../engine/compile.ts';
import { Engine } from '../engine/engine.ts';
import type { RoomOptions } from '../engine/options.ts';
import { PacketKind } from '../protocol/client-packets.ts';
import type { PlayerOf } from '../room/handles.ts';
import type { Log } from '../room/reporter.ts';
import type { RoomStats } from '../room/stats.ts';
import type { World } from '../room/world.ts';
import type { Game } from '../shape/catalog.ts';
import { openDatabase } from '../storage/drivers/open.ts';
import { ByteWriter } from '../wire/writer.ts';

/** A room's engine with no Colyseus, no network and no timers around it, for measuring. */
export interface Headless<G extends Game> {
  readonly world: World<G>;
  /** Connects a player. `send` gets each packet that a socket would. */
  connect(send: (packet: Uint8Array) => void, roles?: readonly string[]): PlayerOf<G>;
  /** Ends the tick, and sends each player its frame. */
  flush(): void;
  /** Loads a world from the database at this URL, and from then on saves it as a room would. */
  open(databaseUrl: string, world: string): Promise<HeadlessStore>;
}

export interface HeadlessStore {
  readonly commits: RoomStats['commits'];
  /** From the claim to the first commit. Opening the database, which a process does once, is not in it. */
  readonly loadMilliseconds: number;
  /** The commit that is under way, if one is. */
  landing(): Promise<void> | undefined;
  save(): Promise<void>;
  close(): Promise<void>;
}

const PING_MS = 1000;
const NO = (): boolean => false;

export function headless<G extends Game>(game: G, options?: RoomOptions): Headless<G> {
  const hooks = { onOwnershipRequest: NO, onMoveRequest: NO, onCreateRequest: NO };
  const level = (name: keyof Log) => (details: object, message: string) => logger[name](details, message);
  const error = new FaultLog(logClock, level('error')).log;
  const log = { debug: level('debug'), info: level('info'), warn: level('warn'), error };
  const engine = new Engine<G>(compileGame(game, options), { hooks, log, now: 0 });
  const { players, sessions, attendance, time } = engine.model;
  const hello = new ByteWriter().u8(PacketKind.hello).text(game.hash).u8(0).take();
  const buffered = (): number => 0;
  let now = 0;
  let pingAt = 0;
  let joined = 0;
  return {
    world: engine.world,
    connect(send, roles = ['player']) {
      const session = players.beginJoin(`player${++joined}`, roles);
      players.finishJoin(session);
      const close = (reason: string): never => {
        throw new Error(`The room closed a player: ${reason}`);
      };
      const socket = { firstWindow: Infinity, send, buffered, close };
      engine.receive(engine.connections.open(session, socket), hello, 0, false, now);
      return typed(session.player);
    },
    async open(databaseUrl, world) {
      const database = await openDatabase(databaseUrl);
      const { now, after, random } = currentEnvironment();
      const saving = engine.startSaving({ now, after, random, database: async () => database });
      const startedAt = now();
      await saving.open(world);
      await saving.start();
      return {
        commits: engine.stats.commits,
        loadMilliseconds: now() - startedAt,
        landing: () => saving.landing,
        save: () => saving.save(),
        close: () => saving.close().then(() => database.close()),
      };
    },
    flush() {
      now += time.seconds * 1000;
      // These players do not ping.
      if (now >= pingAt) {
        pingAt = now + PING_MS;
        for (const session of sessions) attendance.heard(session);
      }
      engine.beginTick(now);
      engine.endTick();
    },
  };
}

/** A real client that only listens: it decodes the packets that `Headless.connect` gave. */
export interface Listener<G extends Game> {
  receive(packet: Uint8Array): void;
  /** There from the first frame on. */
  readonly room: ClientRoom<G>;
}

export function listener<G extends Game>(game: G): Listener<G> {
  let socket!: SocketEvents;
  let room: ClientRoom<G> | undefined;
  const rethrow = (error: unknown): never => {
    throw error;
  };
  const dialer: Dialer = {
    log: { warn: console.warn, error: rethrow },
    now: () => performance.now(),
    after: () => () => {},
    dial(events) {
      socket = events;
      return new Promise(() => {});
    },
  };
  const runtime = new Runtime(game, dialer);
  void runtime.start();
  return {
    receive: socket.packet,
    get room() {
      room ??= new ClientRoom(runtime);
      return room;
    },
  };
}
