import type { Codec } from '../codec/codec.ts';
import { holdsEntities } from '../codec/references.ts';
import { isWritable } from '../shape/description.ts';
import type { Member } from '../shape/members.ts';
import type { ArchetypeModel } from '../shape/model.ts';
import { placesEntity, type WirePlan } from '../shape/wire-plan.ts';
import { SLOT_COUNT } from '../wire/net-id.ts';
import type { CollectionRules } from './collections.ts';

// A table interleaves its typed columns, row by row, in one buffer that it views as float64s and as int32s. One
// entity's data then shares cache lines, and compiled code reaches any column at a constant offset. Strings and
// other JavaScript values are in a second array.

/** The int32s that every row starts with. */
export const DIRTY = 0;
export const SLOT = 1;
const HEADER_INTS = 2;

/** Masking a row's number tells the compiler its range, which spares every offset a check for overflow. */
export const ROW_MASK = SLOT_COUNT - 1;

/** The bits below are a row's flags: see rows.ts. */
const FIRST_FIELD_BIT = 5;
const FIELDS_PER_WORD = 25;

export interface Column {
  readonly index: number;
  /** The property on a handle. A computed value's starts with `$`. */
  readonly name: string;
  readonly where: string;
  readonly member: Member | undefined;
  readonly kind: 'number' | 'choice' | 'vector' | 'value' | 'bigint' | 'collection' | 'local';
  /** The codec that it is stored as, then any other that it is sent in. A write must fit them all. */
  readonly codecs: readonly Codec[];
  /** Its offset among the row's float64s, or among its values. */
  readonly at: number;
  /** How many float64s it takes: 0 for one that is among the values. */
  readonly width: number;
  /** Which dirty word has its bit, and that word's offset among the row's int32s. */
  readonly word: number;
  readonly wordAt: number;
  readonly bit: number;
  /** For a field that an owner may write: where the tick of the server's last write is. Otherwise -1. */
  readonly claimAt: number;
  /** Its values can hold references to entities. */
  readonly refers: boolean;
  /** Set for a collection. */
  readonly rules: CollectionRules | undefined;
}

/** Some of a row's items in one of its table's arrays. */
export interface RowPlace {
  readonly array: 'numbers' | 'ints' | 'objects';
  readonly at: number;
  readonly count: number;
}

function kindOf(codec: Codec | undefined, member: Member | undefined): Column['kind'] {
  if (!codec) return 'local';
  if (member?.definition.collection) return 'collection';
  if (member?.definition.bigint) return 'bigint';
  if (!codec.is.lane) return 'value';
  return codec.is.axes ? 'vector' : codec.is.choices ? 'choice' : 'number';
}

/** Where an archetype's fields are in a row. A reader of changes may reserve more of the row for itself. */
export class RowPlan {
  readonly model: ArchetypeModel;
  readonly shapeNames: ReadonlySet<string>;
  readonly columns: Column[] = [];
  readonly position: Column | undefined;
  readonly positionAxes: number;
  readonly dirtyWords: number[] = [DIRTY];
  /** A row's length, in float64s and in int32s. */
  numbers = HEADER_INTS / 2;
  ints = HEADER_INTS;
  objects = 0;
  private usedInts = HEADER_INTS;
  private readonly byWire = new Map<WirePlan, Column>();
  private readonly baselines = new Map<WirePlan, RowPlace>();
  private readonly groupClaims = new Map<string, number>();
  private readonly byMember = new Map<Member, Column>();

  constructor(model: ArchetypeModel) {
    this.model = model;
    this.shapeNames = new Set([...model.shapes].map(({ name }) => name));
    for (const member of model.members) {
      const { codec, kind } = member.definition;
      if (kind === 'computed') continue;
      const sent = model.wire.find((plan) => plan.source === member && !plan.description.derived);
      const codecs = !codec ? [] : !sent || sent.codec.equals(codec) ? [codec] : [codec, sent.codec];
      const claimAt = sent && isWritable(sent.description, model.static) ? this.claimFor(sent.description.group) : -1;
      this.byMember.set(member, this.add(member.name, member.where, member, codecs, claimAt));
    }
    for (const plan of model.wire) {
      const where = `${model.name}.${plan.name}`;
      const column = plan.source
        ? this.of(plan.source)
        : this.add(`$_${plan.name}`, where, undefined, [plan.codec], -1);
      this.byWire.set(plan, column);
    }
    const placing = model.wire.find(placesEntity);
    this.position = placing && this.sourceOf(placing);
    this.positionAxes = placing?.codec.is.axes?.length ?? 0;
  }

  of(member: Member): Column {
    return this.byMember.get(member) as Column;
  }

  /** The column that a wire field is read from. */
  sourceOf(plan: WirePlan): Column {
    return this.byWire.get(plan) as Column;
  }

  /** Returns the offset, in that array's own units. */
  reserve(array: RowPlace['array'], count = 1): number {
    if (array === 'objects') return (this.objects += count) - count;
    const at = array === 'ints' ? this.usedInts : Math.ceil(this.usedInts / 2);
    this.usedInts = array === 'ints' ? at + count : (at + count) * 2;
    this.numbers = Math.ceil(this.usedInts / 2);
    this.ints = this.numbers * 2;
    return at;
  }

  /** Reserves the place for what was last sent of a field: its codes, its segment or its value. */
  reserveBaseline(plan: WirePlan, array: RowPlace['array'], count = 1): number {
    const at = this.reserve(array, count);
    this.baselines.set(plan, { array, at, count });
    return at;
  }

  baselineOf(plan: WirePlan): RowPlace {
    return this.baselines.get(plan) as RowPlace;
  }

  /** The owner is sent a group whole, so a server's write to one of its fields counts for them all. */
  private claimFor(group: string | undefined): number {
    if (group === undefined) return this.reserve('ints');
    if (!this.groupClaims.has(group)) this.groupClaims.set(group, this.reserve('ints'));
    return this.groupClaims.get(group) as number;
  }

  private add(name: string, where: string, member: Member | undefined, codecs: Codec[], claimAt: number): Column {
    const index = this.columns.length;
    const kind = kindOf(codecs[0], member);
    const numeric = kind === 'number' || kind === 'choice' || kind === 'vector';
    const width = numeric ? (codecs[0].is.axes?.length ?? 1) : 0;
    const at = numeric ? this.reserve('numbers', width) : this.reserve('objects');
    const word = Math.floor(index / FIELDS_PER_WORD);
    this.dirtyWords[word] ??= this.reserve('ints');
    const bit = 1 << (FIRST_FIELD_BIT + (index % FIELDS_PER_WORD));
    const wordAt = this.dirtyWords[word];
    const refers = codecs.some(holdsEntities);
    const collection = member?.definition.collection;
    const rules = collection && { where, codecs, key: collection.key, max: collection.max };
    const column = { index, name, where, member, kind, codecs, at, width, word, wordAt, bit, claimAt, refers, rules };
    this.columns.push(column);
    return column;
  }
}
