import { CLIENT_PREFIX, readPacket, writePacket } from '../../src/protocol/client-packets.ts';
import { WireError } from '../../src/wire/errors.ts';
import { ByteReader } from '../../src/wire/reader.ts';
import { ByteWriter } from '../../src/wire/writer.ts';
import { Collection } from '../../src/world/collections.ts';
import { mutateBytes, noise } from './mutate.ts';
import type { Random } from './random.ts';

/** Makes spoiled packets out of those that a client sent: some as bytes, and some well-formed with odd values. */
export class PacketSpoiler {
  readonly #random: Random;
  readonly #replica;
  readonly #corpus: Uint8Array[];
  /** So that a kind which the client sent once is tried as often as one that it sent on every tick. */
  readonly #byKind: Uint8Array[][];
  readonly #records;
  #lastInput = 1000;

  constructor(random: Random, replica, sent) {
    this.#random = random;
    this.#replica = replica;
    this.#corpus = sent.flatMap(({ channel, bytes }) =>
      channel === 'datagram' ? [bytes] : bytes[1] === CLIENT_PREFIX[1] ? [bytes.subarray(CLIENT_PREFIX.length)] : [],
    );
    const byKind = new Map();
    for (const bytes of this.#corpus) {
      const packet = this.decode(bytes);
      const fields = packet.records?.flatMap(({ values }) => values.map(([field]) => field.name));
      const kind = `${packet.kind} ${packet.message?.name ?? packet.request?.type ?? fields}`;
      byKind.set(kind, [...(byKind.get(kind) ?? []), bytes]);
    }
    this.#byKind = [...byKind.values()];
    this.#records = this.#corpus.flatMap((bytes) => this.decode(bytes).records ?? []);
  }

  /** Undefined if the server's parser refuses it. Anything but a `WireError` is a crash. */
  decode(bytes: Uint8Array) {
    try {
      return readPacket(new ByteReader(bytes), this.#replica.layout, { ...this.#replica.context, strict: true });
    } catch (error) {
      if (!(error instanceof WireError)) throw error;
    }
  }

  next(): Uint8Array {
    const random = this.#random;
    const original = random.pick(random.pick(this.#byKind));
    if (random.chance(0.1)) return noise(random, original, random.below(3));
    if (random.chance(0.25)) return this.#remade(original, (value) => this.#twisted(value));
    if (random.chance(0.05)) return this.#halfValid();
    const fresh = this.#remade(original, (value) => value);
    let bytes = mutateBytes(random, fresh, this.#corpus);
    // Few mutations decode, and only those reach the checks behind the parser.
    for (let tries = random.pick([0, 30]); tries > 0 && !this.decode(bytes); tries--)
      bytes = mutateBytes(random, fresh, this.#corpus);
    return bytes;
  }

  /** A record whose position is new and allowed, and whose weight passes the game's bounds. */
  #halfValid(): Uint8Array {
    const random = this.#random;
    const { tick, context } = this.#replica;
    const { entity, archetype } = random.pick(this.#records.filter(({ archetype }) => archetype.name === 'Crate'));
    const sent = this.#records.filter((other) => other.archetype === archetype);
    const values = [...new Map(sent.flatMap((other) => other.values))]
      .filter(([{ kind }]) => kind !== 'collection')
      .map(([field, value]) => [field, field.name === 'weight' ? 255 : this.#nudged(value)]);
    const records = [{ entity, archetype, epoch: this.#replica.entityOf(entity)?.$row.epoch ?? 1, values }];
    const packet = { kind: 'writes', seenTick: tick, sequence: random.below(2 ** 32), records };
    return writePacket(new ByteWriter(), packet, context).take();
  }

  #nudged(value) {
    const step = this.#random.pick([-1, 1]);
    return value?.x === undefined ? value : { ...value, x: value.x + step };
  }

  /** A plain replay would be ignored as stale, so its numbers, ticks and epochs are brought up to date. */
  #remade(original: Uint8Array, change): Uint8Array {
    const random = this.#random;
    const { tick, context } = this.#replica;
    const packet = this.decode(original);
    const epochOf = (entity) => change(this.#replica.entityOf(entity)?.$row.epoch ?? 1);
    const valuesOf = (values) =>
      [...new Map(values)].map(([field, value]) => [
        field,
        field.kind === 'collection'
          ? Object.assign(Object.create(Collection.prototype), { $edits: change(value) })
          : change(value),
      ]);
    if (packet.payload) packet.payload = change(packet.payload);
    if (packet.epoch) packet.epoch = epochOf(packet.payload.crate);
    if (packet.inputs) Object.assign(packet, { first: (this.#lastInput += 64), inputs: change(packet.inputs) });
    if (packet.request?.entity) packet.request.entity = change(packet.request.entity);
    if (packet.request?.epoch) packet.request.epoch = epochOf(packet.request.entity);
    if (packet.request?.values) packet.request.values = valuesOf(packet.request.values);
    if (packet.records) {
      const { entity, archetype, values } = random.pick(packet.records);
      const more = this.#records.filter((other) => other.archetype === archetype && random.chance(0.3));
      const merged = valuesOf([...values, ...more.flatMap((other) => other.values)]);
      const records = [{ entity: change(entity), archetype, epoch: epochOf(entity), values: merged }];
      if (random.chance(0.2)) records.push({ ...random.pick(this.#records), values: [] });
      Object.assign(packet, { seenTick: tick, sequence: random.below(2 ** 32), records });
    }
    return writePacket(new ByteWriter(), packet, context).take();
  }

  /** Some of its numbers become other entities' ids, or pass the game's bounds. */
  #twisted(value) {
    const random = this.#random;
    if (typeof value === 'number')
      return random.chance(0.2) ? random.pick([random.below(24), 101, 255, value + 1, NaN]) : value;
    if (Array.isArray(value)) return value.map((entry) => this.#twisted(entry));
    if (value?.constructor !== Object) return value;
    return Object.fromEntries(Object.entries(value).map(([key, entry]) => [key, this.#twisted(entry)]));
  }
}
