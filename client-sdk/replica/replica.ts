import { type CodecContext, loadValue } from '../../src/codec/codec.ts';
import { fromCode, type Lane } from '../../src/codec/lane.ts';
import { isRotation, unpackRotation } from '../../src/codec/rotation.ts';
import type { FieldLayout, Layout } from '../../src/protocol/layout.ts';
import { positionAt } from '../../src/protocol/segments.ts';
import type { Game } from '../../src/shape/catalog.ts';
import type { FieldToken } from '../../src/shape/shapes.ts';
import { generationOf, PROVISIONAL_SLOT, slotOf } from '../../src/wire/net-id.ts';
import type { Collection } from '../../src/world/collections.ts';
import { type ErrorReporter, Listeners } from '../../src/world/listeners.ts';
import { makeCollection } from './collections.ts';
import { Copy, Kind, type LeaveReason } from './copy.ts';
import { ClientHandle, handleMaker } from './handle.ts';

export interface ReplicaHost {
  readonly report: ErrorReporter;
  override(copy: Copy, field: FieldToken | string, value: unknown): boolean;
  /** A mapping changed a collection. */
  edited(copy: Copy, field: FieldLayout): void;
}

/** What a client holds of the room. It keeps codes as they came, and turns them into values when they are read. */
export class Replica {
  /** Every copy's codes. The start is scratch, for records that must be read past. */
  numbers: Float64Array;
  /** The tick of the last state frame, and the latest tick on either channel. */
  tick = 0;
  latestTick = 0;
  readonly layout: Layout;
  readonly host: ReplicaHost;
  readonly context: CodecContext;
  /** The replicated kinds come first, in the catalog's order. */
  readonly kinds: readonly Kind[];
  readonly bySlot: (Copy | undefined)[] = [];
  /** What this client created and the room has not yet confirmed, by the number of the request. */
  readonly provisional = new Map<number, Copy>();
  /** The collections that a mapping is pulling now. */
  readonly editable = new Set<Collection>();
  /** Hears of each field that the server sent, with the tick that it is from, before the game does. */
  readonly onReceive = new Listeners<[Copy, FieldLayout, number]>();
  private used: number;

  constructor(layout: Layout, game: Game | null, host: ReplicaHost) {
    this.layout = layout;
    this.host = host;
    this.context = {
      tick: 0,
      position: layout.position,
      strict: false,
      netIdOf: (entity) =>
        entity instanceof ClientHandle && entity.$replica === this && entity.$copy.slot > 0 ? entity.netId : undefined,
    };
    const models = game?.model.archetypes ?? [];
    this.kinds = [
      ...layout.archetypes.map(
        (each) =>
          new Kind(
            each,
            models.find(({ name }) => name === each.name),
          ),
      ),
      ...models.filter(({ description }) => !description).map((model) => new Kind(undefined, model)),
    ];
    for (const kind of this.kinds) kind.makeHandle = handleMaker(this, kind);
    this.used = layout.archetypes.reduce((most, { numbers }) => Math.max(most, numbers), 0);
    this.numbers = new Float64Array(this.used + 1024);
  }

  readonly entityOf = (netId: number): ClientHandle | null => {
    const slot = slotOf(netId);
    const copy = slot === PROVISIONAL_SLOT ? this.provisional.get(generationOf(netId)) : this.bySlot[slot];
    return copy?.generation === generationOf(netId) ? copy.handle : null;
  };

  /** A copy that nothing refers to yet. */
  allocate(kind: Kind): Copy {
    const size = kind.layout?.numbers ?? 0;
    let at = kind.freePlaces.pop();
    if (at === undefined) {
      at = this.used;
      this.used += size;
      if (this.used > this.numbers.length) {
        const grown = new Float64Array(this.used * 2);
        grown.set(this.numbers);
        this.numbers = grown;
      }
    }
    const copy = new Copy(kind, at);
    copy.handle = kind.makeHandle(copy);
    if (!kind.layout) return copy;
    const { fields, sections } = kind.layout;
    for (let i = 0; i < sections.length; i++)
      if (sections[i].unreliable) this.numbers[at + sections[i].tickAt] = -Infinity;
    for (let i = 0; i < fields.length; i++)
      if (fields[i].kind === 'collection') copy.objects[fields[i].at] = makeCollection(this, copy, fields[i]);
    return copy;
  }

  /** Makes it part of queries and indexes. */
  list(copy: Copy): void {
    copy.rosterPlace = copy.kind.roster.add(copy.handle);
    if (copy.kind.indexes.size > 0) this.reindex(copy);
  }

  unlist(copy: Copy): void {
    const { roster, indexes } = copy.kind;
    roster.remove(copy.rosterPlace);
    copy.rosterPlace = -1;
    if (copy.indexed) for (const [name, index] of indexes) index.remove(copy.indexed[name], copy.handle);
    if (roster.isSparse) roster.compact(placeInRoster);
  }

  /** Ends a copy that is not listed. */
  release(copy: Copy): void {
    if (this.bySlot[copy.slot] === copy) this.bySlot[copy.slot] = undefined;
    if (copy.slot === PROVISIONAL_SLOT) this.provisional.delete(copy.generation);
    copy.alive = false;
    copy.kind.freePlaces.push(copy.at);
  }

  remove(copy: Copy, reason: LeaveReason): void {
    if (copy.rosterPlace < 0) return;
    this.unlist(copy);
    copy.kind.onLeave.call(this.host.report, copy.handle, reason);
    this.release(copy);
  }

  reindex(copy: Copy): void {
    const indexed = (copy.indexed ??= {});
    for (const [name, index] of copy.kind.indexes) {
      // An entity is indexed by its net id, since its handle comes and goes.
      const field = copy.kind.layout?.fields.find((each) => each.name === name);
      const key = field ? this.storedValue(copy, field) : indexKey(copy.handle[name]);
      if (name in indexed && indexed[name] === key) continue;
      index.remove(indexed[name], copy.handle);
      index.add((indexed[name] = key), copy.handle);
    }
  }

  announceChange(copy: Copy, names: readonly string[]): void {
    if (copy.kind.indexes.size > 0) this.reindex(copy);
    copy.kind.onChange.call(this.host.report, copy.handle, names);
  }

  /** A field as a game reads it. */
  read(copy: Copy, field: FieldLayout): unknown {
    const stored = this.storedValue(copy, field);
    return field.kind === 'value' && stored !== undefined ? loadValue(field.codec, stored, this.entityOf) : stored;
  }

  /** A field in stored form. Undefined where it is another player's alone. */
  storedValue(copy: Copy, field: FieldLayout): unknown {
    if (field.section.audience === 'owner' && !copy.mine) return undefined;
    if (copy.overrides?.has(field)) return copy.overrides.get(field);
    return field.lane ? this.decode(copy, field) : copy.objects[field.at];
  }

  /** The value that the server sent for a field that is made of numbers. */
  decode(copy: Copy, field: FieldLayout): unknown {
    const { axes, choices } = field.codec.is;
    const first = this.numberOf(copy, field, 0);
    if (!axes) return choices?.[first] ?? first;
    if (isRotation(field.codec)) return unpackRotation(first);
    const y = this.numberOf(copy, field, 1);
    return axes.length === 2 ? { x: first, y } : { x: first, y, z: this.numberOf(copy, field, 2) };
  }

  /** A copy of a field that is fit for JSON: net ids stand for entities. */
  plainValue(copy: Copy, field: FieldLayout): unknown {
    const stored = this.storedValue(copy, field);
    if (field.kind !== 'collection' || stored === undefined) return stored;
    const entries = [...(stored as Collection).$entries()];
    return field.keyCodec ? entries : entries.map(([, item]) => item);
  }

  private numberOf(copy: Copy, field: FieldLayout, axis: number): number {
    const at = copy.at + field.at;
    // An owner is not sent the segments of what it moves itself, so it never extrapolates them.
    if (!field.motion || (copy.mine && field.writable)) return fromCode(field.lane as Lane, this.numbers[at + axis]);
    return positionAt(field.motion, this.numbers, at, axis, field.section.unreliable ? this.latestTick : this.tick);
  }
}

export const indexKey = (value: unknown): unknown => (value instanceof ClientHandle ? value.netId : (value ?? 0));

function placeInRoster(handle: ClientHandle, place: number): void {
  handle.$copy.rosterPlace = place;
}
