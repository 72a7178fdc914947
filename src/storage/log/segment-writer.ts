import type { ImageEntity, Json } from '../../room/images/image.ts';
import { grown } from '../../wire/growth.ts';
import { FORMAT_VERSION, type Segment } from '../database.ts';
import { type NumberField, packSegment } from './segment.ts';

/** How an archetype's entities are laid out in a block. */
export class BlockLayout {
  /** The start of the block's JSON. */
  readonly text: string;
  /** Where each of a row's numbers is in the memory that it is copied from. */
  readonly offsets: Int32Array;

  constructor(archetype: string, numbers: readonly NumberField[] = [], offsets: readonly number[] = []) {
    this.text = JSON.stringify({ archetype, numbers }).slice(0, -1);
    this.offsets = Int32Array.from(offsets);
  }
}

const NO_NUMBERS = new Float64Array(0);
const FIRST_ROWS = 4;

/** What is added belongs to the row that was added last. Texts are kept as JSON, so that their size is known. */
export class BlockWriter {
  private readonly segment: { size: number };
  private readonly layout: BlockLayout;
  private readonly order: number[] = [];
  private readonly places: (number | string)[] = [];
  private readonly values = new Map<string, (number | string)[]>();
  private numbers: Float64Array;
  private length = 0;
  private count = 0;

  constructor(segment: { size: number }, layout: BlockLayout) {
    this.segment = segment;
    this.layout = layout;
    this.numbers = new Float64Array(FIRST_ROWS * (layout.offsets.length + 1));
    segment.size += layout.text.length;
  }

  get rows(): Float64Array {
    return this.numbers.subarray(0, this.length);
  }

  get text(): string {
    const order = this.order.length > 0 ? `,"order":[${this.order}],"places":[${this.places}]` : '';
    const values = Array.from(this.values, ([name, entries]) => `"${name}":[${entries}]`);
    return `${this.layout.text},"count":${this.count}${order},"values":{${values}}}`;
  }

  addRow(id: number, from: Float64Array = NO_NUMBERS, start = 0): void {
    const { offsets } = this.layout;
    if (this.length === this.numbers.length) this.numbers = grown(this.numbers, this.length * 4);
    const { numbers } = this;
    let at = this.length;
    numbers[at++] = id;
    for (let i = 0; i < offsets.length; i++) numbers[at++] = from[start + offsets[i]];
    this.segment.size += (at - this.length) * 8;
    this.length = at;
    this.count++;
  }

  /** For a whole entity. `place` is a `Placing` as JSON, or empty. */
  addPlace(order: number, place: string): void {
    this.order.push(order);
    if (place !== '') this.places.push(this.count - 1, place);
    this.segment.size += place.length + 8;
  }

  addValue(name: string, value: Json): void {
    const text = JSON.stringify(value);
    let entries = this.values.get(name);
    if (!entries) this.values.set(name, (entries = []));
    entries.push(this.count - 1, text);
    this.segment.size += text.length + 6;
  }

  addValues(fields: Readonly<Record<string, Json>>): void {
    for (const name in fields) this.addValue(name, fields[name]);
  }
}

/** What even an empty segment takes in a database. */
const OVERHEAD_BYTES = 100;

export const placeText = ({ parent, owner, scope, visibleTo, creator }: Partial<ImageEntity>): string =>
  (parent ?? owner ?? scope ?? visibleTo ?? creator) === undefined
    ? ''
    : JSON.stringify({ parent, owner, scope, visibleTo, creator });

/** Gathers one segment. A reader applies its deletions, then its whole entities, and then its changes. */
export class SegmentWriter {
  /** About how many bytes it takes. */
  size = OVERHEAD_BYTES;
  private head: string | undefined;
  private readonly deleted: number[] = [];
  private readonly wholes = new Map<BlockLayout | string, BlockWriter>();
  private readonly given: Pick<BlockWriter, 'text' | 'rows'>[] = [];
  private readonly changes = new Map<BlockLayout, BlockWriter>();

  /** `head` is an `ImageHead` as JSON. */
  setHead(head: string): void {
    this.head = head;
    this.size += head.length;
  }

  delete(id: number): void {
    this.deleted.push(id);
    this.size += 17;
  }

  wholesOf(layout: BlockLayout): BlockWriter {
    return this.wholes.get(layout) ?? this.open(this.wholes, layout, layout);
  }

  changesOf(layout: BlockLayout): BlockWriter {
    return this.changes.get(layout) ?? this.open(this.changes, layout, layout);
  }

  /** Adds changes that are rows and no more. They are not copied until `finish`. */
  addChanges({ text, offsets }: BlockLayout, rows: Float64Array): void {
    this.given.push({ text: `${text},"count":${rows.length / (offsets.length + 1)},"values":{}}`, rows });
    this.size += text.length + rows.byteLength;
  }

  /** Adds an entity that no table holds, with all its fields as JSON. */
  addImaged(entity: ImageEntity, order: number): void {
    const { archetype } = entity;
    const block = this.wholes.get(archetype) ?? this.open(this.wholes, archetype, new BlockLayout(archetype));
    block.addRow(entity.id);
    block.addPlace(order, placeText(entity));
    block.addValues(entity.fields);
  }

  finish(number: number): Segment {
    const blocks = [...this.wholes.values(), ...this.changes.values(), ...this.given];
    const head = this.head === undefined ? '' : `,"head":${this.head}`;
    const header = `{"version":${FORMAT_VERSION}${head},"deleted":[${this.deleted}],"blocks":[${blocks.map(({ text }) => text)}]}`;
    return packSegment(
      number,
      header,
      blocks.map(({ rows }) => rows),
    );
  }

  private open<Key>(blocks: Map<Key, BlockWriter>, key: Key, layout: BlockLayout): BlockWriter {
    const block = new BlockWriter(this, layout);
    blocks.set(key, block);
    return block;
  }
}
