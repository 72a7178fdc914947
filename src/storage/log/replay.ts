import { IMAGE_VERSION, type Image, type ImageEntity, type Json, type Placing } from '../../room/images/image.ts';
import { numberToJson } from '../../room/images/values.ts';
import { type Key, labelOf, StorageError, type Stored } from '../database.ts';
import type { StoredHead } from '../tickets.ts';
import { type Block, type NumberField, unpackSegment } from './segment.ts';

export interface StoredEntity extends ImageEntity {
  readonly fields: Record<string, Json>;
  /** Its rank by age. */
  readonly order: number;
  /** The number of the last segment that has it whole. */
  readonly segment: number;
}

const NOWHERE: Placing = {};

function readNumbers(
  numbers: readonly NumberField[],
  rows: Float64Array,
  start: number,
  into: Record<string, Json>,
): void {
  let at = start;
  for (const { name, axes, choices } of numbers) {
    if (axes) {
      const vector: Record<string, Json> = {};
      for (const axis of axes) vector[axis] = numberToJson(rows[at++]);
      into[name] = vector;
    } else {
      into[name] = choices ? choices[rows[at++]] : numberToJson(rows[at++]);
    }
  }
}

/** What a key's segments add up to. */
export class Replay {
  head: StoredHead = {};
  /** The number of the segment that has the head. */
  headSegment = -1;
  /** By id, in the order of their segments. */
  readonly entities = new Map<number, StoredEntity>();
  private readonly label: string;
  private readonly stored: Stored;

  constructor(key: Key, stored: Stored) {
    this.label = labelOf(key);
    this.stored = stored;
  }

  /** Oldest first. */
  get ordered(): StoredEntity[] {
    return [...this.entities.values()].sort((a, b) => a.order - b.order);
  }

  /** Yields after each segment. Throws if one is missing or damaged. */
  *run(): Generator<void> {
    const { first, next, segments } = this.stored;
    const gap = segments.findIndex(({ number }, i) => number !== first + i);
    if (gap >= 0 || segments.length !== next - first)
      this.refuse(`it should have segments ${first} to ${next - 1}, and has ${segments.length} that are not those`);
    for (const segment of segments) {
      const { header, rows } = unpackSegment(segment, this.label);
      if (header.head) [this.head, this.headSegment] = [header.head, segment.number];
      for (const id of header.deleted) this.entities.delete(id);
      let at = 0;
      for (const block of header.blocks) at = this.apply(block, rows, at, segment.number);
      yield;
    }
    if (segments.length > 0 && this.headSegment < 0) this.refuse('no segment has its head');
  }

  private apply(block: Block, rows: Float64Array, start: number, segment: number): number {
    const { archetype, numbers, count, order, places = [], values } = block;
    const width = numbers.reduce((sum, { axes }) => sum + (axes?.length ?? 1), 1);
    const { entities } = this;
    // A change may be all that is left of an entity whose segments were dropped, since a later one has it whole.
    const found = new Array<StoredEntity | undefined>(count);
    for (let i = 0, placed = 0; i < count; i++) {
      const id = rows[start + i * width];
      if (order) {
        const { parent, owner, scope, visibleTo } =
          places[placed] === i ? (places[(placed += 2) - 1] as Placing) : NOWHERE;
        entities.delete(id);
        entities.set(id, { id, archetype, parent, owner, scope, visibleTo, fields: {}, order: order[i], segment });
      }
      const entity = (found[i] = entities.get(id));
      if (entity) readNumbers(numbers, rows, start + i * width + 1, entity.fields);
    }
    for (const [name, entries] of Object.entries(values)) {
      for (let i = 0; i < entries.length; i += 2) {
        const entity = found[entries[i] as number];
        if (entity) entity.fields[name] = entries[i + 1];
      }
    }
    return start + count * width;
  }

  private refuse(problem: string): never {
    throw new StorageError('damaged', `The ${this.label} is damaged: ${problem}`);
  }
}

/** Undefined where nothing is stored. */
export function imageOf(key: Key, stored: Stored): Image | undefined {
  const replay = new Replay(key, stored);
  if (Array.from(replay.run()).length === 0) return undefined;
  const entities = replay.ordered.map(({ order: _, segment: __, ...entity }) => entity);
  const { sessions: _, ...head } = replay.head;
  return { version: IMAGE_VERSION, tick: stored.tick, ...head, entities };
}
