import { createServer, type Server } from 'node:http';
import type { Room } from '@colyseus/core';
import express from 'express';
import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from 'prom-client';
import { bindingOf } from '../colyseus/room.ts';
import type { RoomStats } from '../room/stats.ts';
import type { LocalRooms } from './rooms.ts';

/** A game may build refusal codes from what clients send, and a series outlives its room. */
const MOST_LABEL_VALUES = 256;
const TICK_BUCKETS = [0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1];
const COMMIT_BUCKETS = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 5, 30];

interface Tally {
  readonly name: string;
  readonly help: string;
  /** Names the keys of what `read` returns. */
  readonly label?: string;
  read(stats: RoomStats): number | Readonly<Record<string, number>>;
}

const TALLIES: readonly Tally[] = [
  { name: 'sent_bytes', help: 'Bytes sent to clients.', label: 'channel', read: (stats) => stats.bytesSent },
  { name: 'received_bytes', help: 'Bytes from clients.', label: 'channel', read: (stats) => stats.bytesReceived },
  {
    name: 'encoded_bytes',
    help: 'Bytes of state encoded, once for all the clients that are sent them.',
    label: 'archetype',
    read: (stats) => stats.bytesEncoded,
  },
  { name: 'refusals', help: 'Messages and writes refused.', label: 'code', read: (stats) => stats.refusals },
  { name: 'clamps', help: 'Values clamped by a saturating codec.', read: (stats) => stats.clamps },
  { name: 'out_of_bounds', help: 'Positions written outside the grid.', read: (stats) => stats.outOfBounds },
  { name: 'errors', help: "Errors thrown by the game's hooks and handlers.", read: (stats) => stats.errors },
  { name: 'commit_bytes', help: 'Bytes committed to the database.', read: (stats) => stats.commits.bytes },
  { name: 'commit_failures', help: 'Tries at a commit that failed.', read: (stats) => stats.commits.failures },
];

interface RoomGauge {
  readonly gauge: Gauge;
  read(room: Room): number;
  /** Makes one value of two rooms'. */
  combine(a: number, b: number): number;
}

const sum = (a: number, b: number): number => a + b;

/** Turns the running totals of rooms that come and go into one counter that never falls. */
class RoomCounter {
  private readonly tally: Tally;
  private readonly counter: Counter;
  private readonly counted = new WeakMap<Room, Map<string, number>>();
  private readonly values = new Set<string>();

  constructor(registry: Registry, tally: Tally) {
    const { name, help, label } = tally;
    const labelNames = label ? ['room', label] : ['room'];
    this.tally = tally;
    this.counter = new Counter({ name: `shapewire_${name}_total`, help, labelNames, registers: [registry] });
  }

  catchUp(room: Room): void {
    const stats = bindingOf(room)?.engine.stats;
    if (!stats) return;
    const { label, read } = this.tally;
    const totals = read(stats);
    const counted = this.counted.get(room) ?? new Map<string, number>();
    this.counted.set(room, counted);
    for (const [key, total] of Object.entries(typeof totals === 'number' ? { total: totals } : totals)) {
      const labels = { room: room.roomName, ...(label && { [label]: this.capped(key) }) };
      this.counter.inc(labels, Math.max(0, total - (counted.get(key) ?? 0)));
      counted.set(key, total);
    }
  }

  private capped(value: string): string {
    if (this.values.size < MOST_LABEL_VALUES) this.values.add(value);
    return this.values.has(value) ? value : 'other';
  }
}

let processRegistry: Registry | undefined;

/** prom-client's process metrics start observers that cannot be stopped, so they are made once. */
function processMetrics(): Registry {
  if (!processRegistry) collectDefaultMetrics({ register: (processRegistry = new Registry()) });
  return processRegistry;
}

/** Prometheus metrics, by room name. Rooms are read at a scrape, so a tick pays only for its own timing. */
export class Metrics {
  readonly server: Server;
  private readonly rooms: LocalRooms;
  private readonly registry = Registry.merge([processMetrics()]);
  private readonly counters = TALLIES.map((tally) => new RoomCounter(this.registry, tally));
  private readonly gauges = [
    this.gauge('rooms', 'Open rooms.', () => 1),
    this.gauge('clients', 'Connected clients.', (room) => room.clients.length),
    this.gauge('dilated_rooms', 'Rooms whose tick is lengthened.', (room) =>
      Number((bindingOf(room)?.engine.model.time.dilation ?? 1) > 1),
    ),
    this.gauge(
      'slow_clients',
      'Clients that their slow link holds back.',
      (room) => bindingOf(room)?.engine.stats.slowClients ?? 0,
    ),
    this.gauge(
      'commit_age_seconds',
      'The most play that a crash would lose now, in any one room.',
      (room) => (bindingOf(room)?.engine.stats.commits.ageMilliseconds ?? 0) / 1000,
      Math.max,
    ),
  ];
  private readonly ticks = this.histogram(
    'tick_seconds',
    'The time that a tick takes, socket writes included.',
    TICK_BUCKETS,
  );
  private readonly lateness = this.histogram(
    'tick_late_seconds',
    'How late a tick starts, as the process is busy with other work.',
    TICK_BUCKETS,
  );
  private readonly commits = this.histogram(
    'commit_seconds',
    'The time from the start of a commit until the database has taken it, failed tries included.',
    COMMIT_BUCKETS,
  );
  private readonly matchmaking = new Counter({
    name: 'shapewire_matchmaking_requests_total',
    help: 'Matchmaking requests, by the status of the answer.',
    labelNames: ['status'],
    registers: [this.registry],
  });
  private readonly roomNames: readonly string[];

  constructor(rooms: LocalRooms, roomNames: readonly string[]) {
    this.rooms = rooms;
    this.roomNames = roomNames;
    rooms.on('open', (room) => {
      const ticks = this.ticks.labels(room.roomName);
      const lateness = this.lateness.labels(room.roomName);
      bindingOf(room)?.loop.onTicked.add((workMs, lateMs) => {
        ticks.observe(workMs / 1000);
        lateness.observe(lateMs / 1000);
      });
    });
    rooms.on('open', (room) => this.watchCommits(room));
    rooms.on('close', (room) => this.catchUp(room));
    const app = express().get('/metrics', async (_, response) => {
      response.type(this.registry.contentType).send(await this.scrape());
    });
    this.server = createServer(app);
  }

  countMatchmaking(status: number): void {
    this.matchmaking.inc({ status });
  }

  private gauge(name: string, help: string, read: RoomGauge['read'], combine = sum): RoomGauge {
    const gauge = new Gauge({ name: `shapewire_${name}`, help, labelNames: ['room'], registers: [this.registry] });
    return { gauge, read, combine };
  }

  private histogram(name: string, help: string, buckets: number[]): Histogram {
    return new Histogram({
      name: `shapewire_${name}`,
      help,
      labelNames: ['room'],
      buckets,
      registers: [this.registry],
    });
  }

  /** A room's first commit comes before it is open, and its last after it has closed. */
  private watchCommits(room: Room): void {
    const engine = bindingOf(room)?.engine;
    if (!engine?.saving) return;
    const { commits } = engine.stats;
    const observe = (): void => this.commits.observe({ room: room.roomName }, commits.milliseconds / 1000);
    observe();
    engine.saving.onSettled.add((hasLanded) => {
      if (hasLanded) observe();
      if (!this.rooms.open.has(room)) this.catchUp(room);
    });
  }

  private catchUp(room: Room): void {
    for (const counter of this.counters) counter.catchUp(room);
  }

  private scrape(): Promise<string> {
    for (const room of this.rooms.open) this.catchUp(room);
    for (const { gauge, read, combine } of this.gauges) {
      const values = new Map(this.roomNames.map((name) => [name, 0]));
      for (const room of this.rooms.open)
        values.set(room.roomName, combine(values.get(room.roomName) ?? 0, read(room)));
      for (const [room, value] of values) gauge.set({ room }, value);
    }
    return this.registry.metrics();
  }
}
