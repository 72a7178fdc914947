import { setTimeout as sleep } from 'node:timers/promises';
import { type IRoomCache, matchMaker, type SortOptions } from '@colyseus/core';
import { RedisDriver } from '@colyseus/redis-driver';
import type { Redis } from 'ioredis';
import { LISTINGS_KEY, listingOf } from '../../colyseus/matchmaker-internals.ts';

const WRITE_WAIT_MS = 1000;

/** Colyseus's driver, less the waits that would hold up a running room while Redis is away. */
export class Driver extends RedisDriver {
  private readonly redis: Redis;

  constructor(redis: Redis) {
    super(redis);
    this.redis = redis;
  }

  /** A reconnection starts by looking its room up. */
  override findOne(conditions: Partial<IRoomCache>, sortOptions?: SortOptions): Promise<IRoomCache> {
    const room = Object.keys(conditions).join() === 'roomId' && matchMaker.getLocalRoomById(String(conditions.roomId));
    return room ? Promise.resolve(listingOf(room)) : super.findOne(conditions, sortOptions);
  }

  /** When a process is given up on and then makes its room after all, Colyseus keeps the one that was listed first. */
  async insert(room: IRoomCache): Promise<boolean> {
    if (await this.redis.hsetnx(LISTINGS_KEY, room.roomId, JSON.stringify(room))) return true;
    // ioredis sends a command again if its answer was lost with the connection.
    return (await this.redis.hget(LISTINGS_KEY, room.roomId)) === JSON.stringify(room);
  }

  /** A room's `onDispose`, where a game saves, waits for this. The command stays queued after the wait ends. */
  override remove(roomId: string): Promise<boolean> {
    return Promise.race([super.remove(roomId), sleep(WRITE_WAIT_MS, false, { ref: false })]);
  }
}
