import type { Binding } from '../colyseus/binding.ts';
import type { Commit, Rates } from './reports.ts';

const KEPT_TICKS = 600;
const KEPT_COMMITS = 120;
const IDLE_MS = 30_000;
/** Rates are taken over about this long, and over no less than the next. */
const RATE_MS = 5000;
const SHORTEST_RATE_MS = 500;

/** A room's counters at one moment, with the shape of its rates. */
type Sample = Omit<Rates, 'seconds'> & { readonly atMs: number };

function keep<Item>(items: Item[], item: Item, most: number): void {
  if (items.push(item) > most) items.shift();
}

function ratesBetween(earlier: Sample, now: Sample): Rates {
  const seconds = (now.atMs - earlier.atMs) / 1000;
  const rate = (read: (sample: Sample) => number): number => (read(now) - read(earlier)) / seconds;
  const channels = (way: 'sent' | 'received'): Rates['sent'] => ({
    websocket: rate((sample) => sample[way].websocket),
    datagram: rate((sample) => sample[way].datagram),
  });
  const archetypes = now.archetypes.map(({ fields }, i) => ({
    all: rate((sample) => sample.archetypes[i].all),
    fields: fields.map((_, field) => rate((sample) => sample.archetypes[i].fields[field])),
  }));
  const committed = rate((sample) => sample.committed);
  return { seconds, sent: channels('sent'), received: channels('received'), committed, archetypes };
}

const watches = new WeakMap<Binding, Watch>();

/** What a room pays to measure. It does so from the first look, until nobody has looked for a while. */
class Watch {
  /** In milliseconds, oldest first. */
  private readonly tickTimes: number[] = [];
  private readonly commits: Commit[] = [];
  private readonly samples: Sample[] = [];
  private readonly binding: Binding;
  private lookedAt = 0;

  constructor(binding: Binding) {
    const { engine, environment, loop } = binding;
    const { stats, time } = engine.model;
    this.binding = binding;
    let committed = stats.commits.bytes;
    const stopCommits = engine.saving?.onSettled.add((hasLanded) => {
      const { milliseconds: ms, bytes } = stats.commits;
      if (hasLanded) keep(this.commits, { tick: time.tick, ms, bytes: bytes - committed }, KEPT_COMMITS);
      committed = bytes;
    });
    const stopTicks = loop.onTicked.add((ms) => {
      keep(this.tickTimes, Math.round(ms * 1000) / 1000, KEPT_TICKS);
      if (environment.now() - this.lookedAt < IDLE_MS) return;
      stopTicks();
      stopCommits?.();
      engine.replication.encoders.stopCountingFields();
      watches.delete(binding);
    });
  }

  read() {
    const { tickTimes, commits, samples } = this;
    const { engine, environment } = this.binding;
    const { bytesSent, bytesReceived, bytesEncoded, commits: committed } = engine.stats;
    const byField = engine.replication.encoders.bytesByField();
    const archetypes = engine.model.store.tables.map(({ plan: { model }, roster }) => ({
      name: model.name,
      count: roster.size,
      bytes: bytesEncoded[model.name] ?? 0,
      bytesByField: Object.entries(byField[model.name] ?? {}),
    }));
    const now = {
      atMs: (this.lookedAt = environment.now()),
      sent: { ...bytesSent },
      received: { ...bytesReceived },
      committed: committed.bytes,
      archetypes: archetypes.map(({ bytes, bytesByField }) => ({ all: bytes, fields: bytesByField.map(([, n]) => n) })),
    };
    if (now.atMs - (samples.at(-1)?.atMs ?? -Infinity) >= SHORTEST_RATE_MS) samples.push(now);
    while (samples.length > 2 && now.atMs - samples[1].atMs >= RATE_MS) samples.shift();
    const rates = now.atMs - samples[0].atMs >= SHORTEST_RATE_MS ? ratesBetween(samples[0], now) : null;
    return { tickTimes, commits, archetypes, rates };
  }
}

export function readWatch(binding: Binding): ReturnType<Watch['read']> {
  if (!watches.has(binding)) watches.set(binding, new Watch(binding));
  return (watches.get(binding) as Watch).read();
}
