import { setTimeout as sleep } from 'node:timers/promises';
import { type IRoomCache, matchMaker, type SortOptions } from '@colyseus/core';
import { RedisDriver } from '@colyseus/redis-driver';
import { RedisPresence } from '@colyseus/redis-presence';
import { Redis } from 'ioredis';
import { internalsOf } from '../colyseus/internals.ts';
import { logger } from '../colyseus/logger.ts';
import { SettingsError } from './settings.ts';

const FIRST_CONNECTION_MS = 5000;
const RETRY_MS = 250;
const WRITE_WAIT_MS = 1000;

/** Colyseus's driver, less the waits that would hold up a running room while Redis is away. */
class Driver extends RedisDriver {
  /** A reconnection starts by looking its room up. */
  override findOne(conditions: Partial<IRoomCache>, sortOptions?: SortOptions): Promise<IRoomCache> {
    const room = Object.keys(conditions).join() === 'roomId' && matchMaker.getLocalRoomById(String(conditions.roomId));
    return room ? Promise.resolve(internalsOf(room)._listing as IRoomCache) : super.findOne(conditions, sortOptions);
  }

  /** A room's `onDispose`, where a game saves, waits for this. The command stays queued after the wait ends. */
  override remove(roomId: string): Promise<boolean> {
    return Promise.race([super.remove(roomId), sleep(WRITE_WAIT_MS, false, { ref: false })]);
  }
}

class Presence extends RedisPresence {
  get connections(): Redis[] {
    return [this.pub, this.sub] as Redis[];
  }
}

/** This process's part in matchmaking over Redis. */
export class Cluster {
  readonly driver: RedisDriver;
  readonly presence: Presence;
  private readonly redis: Redis;
  private lastError = 'it did not answer';

  private constructor(url: string) {
    // Colyseus leaves many commands unawaited, so they wait for Redis to come back rather than fail.
    this.redis = new Redis(url, { maxRetriesPerRequest: null, retryStrategy: () => RETRY_MS });
    this.driver = new Driver(this.redis);
    this.presence = new Presence(this.redis);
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
    return this.presence.connections.every(({ status }) => status === 'ready');
  }

  close(): void {
    for (const connection of this.presence.connections) connection.disconnect();
  }

  private watch(): void {
    this.redis.once('reconnecting', () => {
      logger.warn('Redis is away: rooms play on, and matchmaking waits');
      this.redis.once('ready', () => {
        this.watch();
        this.relist().then(
          () => logger.info('Redis is back'),
          (error) => logger.error({ reason: error.message }, 'the rooms could not be listed in Redis again'),
        );
      });
    });
  }

  /** Redis comes back empty, or with a snapshot of rooms as they once were. */
  private async relist(): Promise<void> {
    await Promise.all([matchMaker.restoreMissingRoomCaches(), matchMaker.stats.persist(true)]);
    for (const { roomId } of await this.driver.query({ processId: matchMaker.processId })) {
      const room = matchMaker.getLocalRoomById(roomId);
      await (room ? this.driver.persist(internalsOf(room)._listing as IRoomCache) : this.driver.remove(roomId));
    }
  }
}
