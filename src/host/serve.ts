import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { Server as ColyseusServer, Deferred, matchMaker } from '@colyseus/core';
import { checkCompatibility } from '../colyseus/compatibility.ts';
import { closeDatagrams, configureDatagrams } from '../colyseus/datagrams.ts';
import { setServingDev } from '../colyseus/dev/mode.ts';
import { Locks } from '../colyseus/locks.ts';
import { logger } from '../colyseus/logger.ts';
import { replaceCreationLock } from '../colyseus/matchmaker-internals.ts';
import { closeDatabase, processDatabase } from '../colyseus/process-database.ts';
import { seatTravellersWith } from '../colyseus/travel/network.ts';
import { lockAccountsWith } from '../colyseus/unique-sessions.ts';
import type { InspectorOptions } from '../inspector/index.ts';
import { type AppOptions, publicApp } from './app.ts';
import type { Cluster } from './cluster/cluster.ts';
import { colyseusLogger } from './colyseus-log.ts';
import { drain, within } from './drain.ts';
import { allowsDev, reopenRooms, shelveRooms } from './edit-loop.ts';
import { listen } from './listen.ts';
import { ONE_PROCESS } from './matchmaking/offerings.ts';
import { Guesses } from './matchmaking/rates.ts';
import { Seating } from './matchmaking/seating.ts';
import type { Metrics } from './metrics.ts';
import { fitDrainToPm2, tellPm2Ready } from './pm2.ts';
import { LocalRooms, type RoomDefinition, savesAnything } from './rooms.ts';
import { checkDatabaseSetting, type ServerSettings, settingsFrom, type Variables } from './settings.ts';
import { handleSignals } from './signals.ts';
import { Transport } from './transport.ts';

export interface ServeOptions extends AppOptions {
  /** By the name that clients join. */
  rooms: Readonly<Record<string, RoomDefinition>>;
  /** Turns the inspector on, as the setting INSPECTOR_TOKEN does. */
  inspector?: InspectorOptions;
  /** Where the settings come from, in place of `process.env`. */
  env?: Variables;
  /** False leaves SIGTERM, SIGINT and uncaught errors to the caller. */
  signals?: boolean;
  /** For running under a watcher: each room and player outlives a restart. See docs/editing.md. */
  dev?: boolean;
}

export interface GameServer {
  /** Reaches the server from this machine, for `join` or a browser. */
  readonly url: string;
  readonly port: number;
  /** It holds the token, so keep it out of logs. */
  readonly inspectorUrl: string | undefined;
  readonly metricsUrl: string | undefined;
  /** Takes no more players, tells those here, and stops once they have left or DRAIN_SECONDS have passed. */
  drain(): Promise<void>;
  /** Closes every room now, and stops. */
  close(): Promise<void>;
}

/** For clients to answer the close of their sockets. */
const GOODBYE_MS = 1000;

/** Colyseus's matchmaker belongs to the process. */
let serving = false;

class Host {
  readonly settings: ServerSettings;
  readonly seating: Seating;
  readonly guesses: Guesses;
  private readonly locks = new Locks(async (name) => this.cluster?.lease(name));
  private readonly unreadyListeners = new Set<(why: string) => void>();
  private readonly http = createServer();
  private readonly rooms: LocalRooms;
  private readonly transport: Transport;
  private readonly hurry = new Deferred<void>();
  private colyseus: ColyseusServer | undefined;
  private metrics: Metrics | undefined;
  private cluster: Cluster | undefined;
  private releaseSignals: (() => void) | undefined;
  private stopped: Promise<void> | undefined;
  private started = false;
  private isReopening: boolean;
  private readonly isDev: boolean;

  constructor(settings: ServerSettings, isDev: boolean) {
    this.isDev = this.isReopening = isDev;
    setServingDev(isDev);
    this.settings = settings;
    this.rooms = new LocalRooms(settings);
    this.guesses = new Guesses(settings);
    this.transport = new Transport(this.http, settings, this.guesses);
    this.seating = new Seating(
      this.locks.acquire,
      (name, options, founder) =>
        this.cluster?.createRoom(name, options, founder) ?? matchMaker.createRoom(name, options),
      () => this.cluster?.directory ?? ONE_PROCESS,
    );
  }

  async start(options: ServeOptions): Promise<GameServer> {
    const { settings, http } = this;
    const { REDIS_URL, INSPECTOR_TOKEN } = settings;
    const roomNames = Object.keys(options.rooms);
    if (Object.values(options.rooms).some(savesAnything)) {
      checkDatabaseSetting(settings);
      await processDatabase(settings.DATABASE_URL);
    }
    if (REDIS_URL) this.cluster = await (await import('./cluster/cluster.ts')).Cluster.connect(REDIS_URL);
    this.cluster?.on('away', () => this.announceUnready());
    const metricsUrl = await this.startMetrics(roomNames);
    http.on('request', await publicApp(this, options));
    const { url, port } = await listen(http, settings.PORT, settings.HOST);
    configureDatagrams({
      port: settings.UDP_PORT ?? port,
      publicAddress: settings.UDP_PUBLIC_ADDRESS,
      bindAddress: settings.HOST && (http.address() as AddressInfo).address,
    });
    await this.startMatchmaker(options.rooms);

    const drainSeconds = fitDrainToPm2(settings.DRAIN_SECONDS);
    const server: GameServer = {
      url,
      port,
      metricsUrl,
      inspectorUrl: INSPECTOR_TOKEN && `${url}/inspector/#token=${encodeURIComponent(INSPECTOR_TOKEN)}`,
      drain: () => (this.isDev ? this.stop(0, true) : this.stop(drainSeconds)),
      close: () => this.stop(0),
    };
    if (options.signals !== false) this.releaseSignals = handleSignals(server, this.isDev);
    // Only now, since the next edit may come at any moment, and must find the signals handled.
    if (this.isDev) await reopenRooms();
    this.isReopening = false;
    logger.info({ url, metricsUrl, rooms: roomNames, processId: matchMaker.processId }, 'listening');
    tellPm2Ready();
    return server;
  }

  whyUnready(): string | undefined {
    if (this.stopped) return 'the server is shutting down';
    if (!this.started || this.isReopening) return 'the server is starting';
    return this.cluster?.isReady === false ? 'the server cannot reach Redis' : undefined;
  }

  onUnready(listener: (why: string) => void): () => void {
    this.unreadyListeners.add(listener);
    return () => this.unreadyListeners.delete(listener);
  }

  onAnswered(status: number): void {
    this.metrics?.countMatchmaking(status);
  }

  stop(drainSeconds: number, keepsRooms = false): Promise<void> {
    if (drainSeconds === 0) this.hurry.resolve();
    this.stopped ??= this.shutDown(drainSeconds, keepsRooms);
    this.announceUnready();
    return this.stopped;
  }

  private announceUnready(): void {
    const why = this.whyUnready();
    if (why) for (const listener of this.unreadyListeners) listener(why);
  }

  private async startMetrics(roomNames: readonly string[]): Promise<string | undefined> {
    const { METRICS_PORT, METRICS_HOST } = this.settings;
    if (METRICS_PORT === undefined) return undefined;
    // prom-client is some eighty modules, which each start would load for nothing.
    const { Metrics } = await import('./metrics.ts');
    this.metrics = new Metrics(this.rooms, roomNames);
    const { url } = await listen(this.metrics.server, METRICS_PORT, METRICS_HOST, 'METRICS_');
    return `${url}/metrics`;
  }

  private async startMatchmaker(definitions: ServeOptions['rooms']): Promise<void> {
    for (const [name, definition] of Object.entries(definitions)) this.rooms.define(name, definition);
    // This sets the matchmaker up. Its `listen` is not called, since that would put Colyseus's routes before ours.
    const colyseus = new ColyseusServer({
      transport: this.transport,
      logger: colyseusLogger,
      driver: this.cluster?.driver,
      presence: this.cluster?.presence,
      publicAddress: this.settings.PUBLIC_ADDRESS,
      gracefullyShutdown: false,
    });
    // Colyseus would share the count once a second, and a burst of new rooms would all go to one process.
    if (this.cluster) this.rooms.on('open', () => matchMaker.stats.persist(true));
    await matchMaker.onReady;
    replaceCreationLock(matchMaker.presence, this.locks.acquire);
    lockAccountsWith(this.locks.acquire);
    seatTravellersWith((name, options) => this.seating.reserveForTraveller(name, options));
    await this.cluster?.takeOrders();
    await matchMaker.accept();
    if (this.settings.COLYSEUS_LATENCY) colyseus.simulateLatency(this.settings.COLYSEUS_LATENCY);
    this.colyseus = colyseus;
    this.started = true;
  }

  private async shutDown(drainSeconds: number, keepsRooms: boolean): Promise<void> {
    if (keepsRooms) await shelveRooms(this.rooms.open);
    if (this.started) {
      logger.info({ seconds: drainSeconds, rooms: this.rooms.open.size }, 'draining');
      await drain(this.rooms, drainSeconds, this.hurry.promise);
      if (!this.cluster) matchMaker.presence.shutdown();
    }
    const closed = new Promise((resolve) => this.http.close(resolve));
    this.http.closeAllConnections();
    await within(GOODBYE_MS, closed);
    this.transport.terminateSockets();
    this.metrics?.server.close().closeAllConnections();
    this.cluster?.close();
    await closeDatagrams();
    await closeDatabase();
    if (this.settings.COLYSEUS_LATENCY) this.colyseus?.simulateLatency(0);
    this.rooms.undefineAll();
    lockAccountsWith(undefined);
    seatTravellersWith(undefined);
    this.releaseSignals?.();
    setServingDev(false);
    serving = false;
    if (this.started) logger.info('stopped');
  }
}

/** Starts a production server for these rooms, with settings from the environment: see docs/deploying.md. */
export async function serve(options: ServeOptions): Promise<GameServer> {
  const { env = process.env, inspector } = options;
  const settings = settingsFrom(inspector ? { ...env, INSPECTOR_TOKEN: inspector.token } : env);
  checkCompatibility();
  if (serving) throw new Error('A process runs one server at a time: close the first before calling serve() again');
  serving = true;
  logger.level = settings.LOG_LEVEL;
  const host = new Host(settings, allowsDev(options.dev, env));
  try {
    return await host.start(options);
  } catch (error) {
    await host.stop(0);
    throw error;
  }
}
