import { EventEmitter } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { type IRoomCache, matchMaker } from '@colyseus/core';
import { RedisPresence } from '@colyseus/redis-presence';
import { Redis } from 'ioredis';
import { logger } from '../../colyseus/logger.ts';
import { listingOf } from '../../colyseus/matchmaker-internals.ts';
import type { Eligibility } from '../matchmaking/eligibility.ts';
import { SettingsError } from '../settings.ts';
import { Directory } from './directory.ts';
import { Driver } from './driver.ts';
import { lease } from './lease.ts';
import { createRoomInCluster, takeOrders } from './placement.ts';
import { BEAT_MS, Pulse } from './pulse.ts';

const FIRST_CONNECTION_MS = 5000;
const RETRY_MS = 250;

class Presence extends RedisPresence {
  get connections(): Redis[] {
    return [this.pub, this.sub] as Redis[];
  }
}

/** This process's part in matchmaking over Redis. Emits `away` when Redis stops answering. */
export class Cluster extends EventEmitter<{ away: [] }> {
  readonly driver: Driver;
  readonly presence: Presence;
  readonly directory: Directory;
  private readonly redis: Redis;
  private readonly pulses: readonly Pulse[];
  private beating: NodeJS.Timeout | undefined;
  private away = false;
  private lastError = 'it did not answer';

  private constructor(url: string) {
    super();
    // Colyseus leaves many commands unawaited, so they wait for Redis to come back rather than fail.
    this.redis = new Redis(url, { maxRetriesPerRequest: null, retryStrategy: () => RETRY_MS });
    this.driver = new Driver(this.redis);
    this.presence = new Presence(this.redis);
    this.directory = new Directory(this.redis);
    this.pulses = this.presence.connections.map((connection) => new Pulse(connection));
    // In place of a line for each try. Only the message is kept, since an error holds its command, which may be AUTH.
    for (const connection of this.presence.connections)
      connection.removeAllListeners('error').on('error', (error) => {
        this.lastError = error.message;
      });
  }

  static async connect(url: string): Promise<Cluster> {
    const cluster = new Cluster(url);
    const deadline = performance.now() + FIRST_CONNECTION_MS;
    while (!cluster.isReady && performance.now() < deadline) await sleep(20);
    if (!cluster.isReady) {
      cluster.close();
      throw new SettingsError(`REDIS_URL must name a Redis server that lets this process in: ${cluster.lastError}`);
    }
    cluster.watch();
    return cluster;
  }

  get isReady(): boolean {
    return this.pulses.every(({ isAlive }) => isAlive);
  }

  /** Call it once the matchmaker is set up, and before other processes hear of this one. */
  async takeOrders(): Promise<void> {
    await Promise.all([this.directory.announce(), takeOrders()]);
  }

  createRoom(roomName: string, options: object, founder?: Eligibility): Promise<IRoomCache> {
    return createRoomInCluster(roomName, options, founder);
  }

  lease(name: string): Promise<() => Promise<void>> {
    return lease(this.redis, name);
  }

  close(): void {
    clearInterval(this.beating);
    this.directory.close();
    for (const connection of this.presence.connections) connection.disconnect();
  }

  private watch(): void {
    for (const connection of this.presence.connections) connection.on('reconnecting', this.notice);
    this.beating = setInterval(() => {
      for (const pulse of this.pulses) pulse.beat();
      this.notice();
    }, BEAT_MS);
  }

  private readonly notice = (): void => {
    if (this.away !== this.isReady) return;
    this.away = !this.away;
    if (this.away) {
      logger.warn('Redis is away: rooms play on, and matchmaking waits');
      this.emit('away');
    } else {
      this.relist().then(
        () => logger.info('Redis is back'),
        (error) => logger.error({ reason: error.message }, 'the rooms could not be listed in Redis again'),
      );
    }
  };

  /** Redis comes back empty, or with a snapshot of rooms as they once were. */
  private async relist(): Promise<void> {
    await this.directory.announce();
    await Promise.all([matchMaker.restoreMissingRoomCaches(), matchMaker.stats.persist(true)]);
    for (const { roomId } of await this.driver.query({ processId: matchMaker.processId })) {
      const room = matchMaker.getLocalRoomById(roomId);
      await (room ? this.driver.persist(listingOf(room)) : this.driver.remove(roomId));
    }
  }
}
