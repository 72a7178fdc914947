import { IMAGE_VERSION, type Image, type ImageEntity, type Json, type Placing } from '../../room/images/image.ts';
import { numberToJson } from '../../room/images/values.ts';
import { type Key, labelOf, StorageError, type Stored } from '../database.ts';
import type { StoredHead } from '../endings.ts';
import { type Block, type NumberField, unpackSegment } from './segment.ts';

/** It is filled in from the last segment back, so a field that it has is never read again. */
export class StoredEntity implements ImageEntity {
  readonly id: number;
  readonly archetype: string;
  parent: Placing['parent'] = undefined;
  owner: Placing['owner'] = undefined;
  scope: Placing['scope'] = undefined;
  visibleTo: Placing['visibleTo'] = undefined;
  creator: Placing['creator'] = undefined;
  readonly fields: Record<string, Json> = {};
  /** Its rank by age. */
  order = 0;
  /** The number of the last segment that has it whole, or -1 until that has been read. */
  segment = -1;
  /** Names the numbers that it has last been given. */
  layout = -1;

  constructor(id: number, archetype: string) {
    this.id = id;
    this.archetype = archetype;
  }
}

function readNumbers(
  numbers: readonly NumberField[],
  rows: Float64Array,
  start: number,
  into: Record<string, Json>,
): void {
  let at = start;
  for (const { name, axes, choices } of numbers) {
    if (into[name] !== undefined) {
      at += axes?.length ?? 1;
    } else if (axes) {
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
  /** By id. */
  readonly entities = new Map<number, StoredEntity>();
  private readonly deleted = new Set<number>();
  private readonly layouts = new Map<string, number>();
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
    for (const segment of segments.toReversed()) {
      const { header, rows } = unpackSegment(segment, this.label);
      if (header.head && this.headSegment < 0) [this.head, this.headSegment] = [header.head, segment.number];
      let end = rows.length;
      for (const block of header.blocks.toReversed()) end = this.apply(block, rows, end, segment.number);
      for (const id of header.deleted) this.deleted.add(id);
      yield;
    }
    for (const { id, segment } of this.entities.values())
      if (segment < 0) this.refuse(`no segment has entity ${id} whole`);
    if (segments.length > 0 && this.headSegment < 0) this.refuse('no segment has its head');
  }

  /** Takes the block whose rows end at `end`, and returns where they start. */
  private apply(block: Block, rows: Float64Array, end: number, segment: number): number {
    const { archetype, numbers, count, order, places = [], values } = block;
    const { entities, deleted, layouts } = this;
    const width = numbers.reduce((sum, { axes }) => sum + (axes?.length ?? 1), 1);
    const start = end - count * width;
    const names = String(numbers.map(({ name }) => name));
    const layout = layouts.get(names) ?? layouts.size;
    layouts.set(names, layout);
    /** By row: those that no later row has replaced or deleted. */
    const found = new Array<StoredEntity | undefined>(count);
    for (let i = count - 1; i >= 0; i--) {
      const id = rows[start + i * width];
      let entity = entities.get(id);
      if (entity ? entity.segment >= 0 : deleted.has(id)) continue;
      if (!entity) entities.set(id, (entity = new StoredEntity(id, archetype)));
      found[i] = entity;
      if (entity.layout !== layout) readNumbers(numbers, rows, start + i * width + 1, entity.fields);
      entity.layout = layout;
      if (!order) continue;
      entity.order = order[i];
      entity.segment = segment;
    }
    for (let i = 0; i < places.length; i += 2) Object.assign(found[places[i] as number] ?? {}, places[i + 1]);
    for (const [name, entries] of Object.entries(values)) {
      for (let i = entries.length - 2; i >= 0; i -= 2) {
        const fields = found[entries[i] as number]?.fields;
        if (fields && fields[name] === undefined) fields[name] = entries[i + 1];
      }
    }
    return start;
  }

  private refuse(problem: string): never {
    throw new StorageError('damaged', `The ${this.label} is damaged: ${problem}`);
  }
}

/** Undefined where nothing is stored. */
export function imageOf(key: Key, stored: Stored): Image | undefined {
  const replay = new Replay(key, stored);
  if (Array.from(replay.run()).length === 0) return undefined;
  const entities = replay.ordered.map(({ id, archetype, parent, owner, scope, visibleTo, creator, fields }) => ({
    id,
    archetype,
    parent,
    owner,
    scope,
    visibleTo,
    creator,
    fields,
  }));
  const { sessions: _, ...head } = replay.head;
  return { version: IMAGE_VERSION, tick: stored.tick, ...head, entities };
}
