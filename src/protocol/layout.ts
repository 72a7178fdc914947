import { type Codec, isPacked, someCodec } from '../codec/codec.ts';
import { DeclarationError } from '../codec/errors.ts';
import { codecFromSpec } from '../codec/index.ts';
import { type Lane, travelsAsDifference } from '../codec/lane.ts';
import { quant, type Width } from '../codec/numbers.ts';
import { isRotation } from '../codec/rotation.ts';
import { isPosition, laneOf } from '../codec/vectors.ts';
import type {
  ArchetypeDescription,
  CatalogDescription,
  FieldDescription,
  MessageDescription,
} from '../shape/description.ts';
import { isWritable } from '../shape/description.ts';
import type { SentTo } from '../shape/projection.ts';
import { WireError } from '../wire/errors.ts';
import type { ByteReader } from '../wire/reader.ts';
import { MOST_ENTRY_BYTES } from './datagrams.ts';
import { layOutMotion, type MotionLayout, type TickRates } from './segments.ts';

/** What a room adds to the catalog. Clients are told these as they join. */
export interface RoomParameters extends TickRates {
  readonly grid?: { readonly min: number; readonly max: number; readonly bits: Width };
  /** Of the catalogs that it takes, unless that is 0. */
  readonly lowestVersion?: number;
}

export interface FieldLayout {
  readonly index: number;
  readonly name: string;
  readonly description: FieldDescription;
  readonly kind: 'lanes' | 'motion' | 'value' | 'collection';
  readonly codec: Codec;
  readonly keyCodec: Codec | undefined;
  readonly lane: Lane | undefined;
  /** How many codes it has: one for each axis, but one for a whole rotation. */
  readonly width: number;
  readonly motion: MotionLayout | undefined;
  readonly writable: boolean;
  /** Its offset in a replica's numbers, or for a value or a collection in its objects. */
  readonly at: number;
  section: Section;
  /** Its bits in that section's mask. */
  mask: number;
}

export const LANE = 0;
export const DIFFERENCE = 1;
export const SEGMENT = 2;
export const VALUE = 3;
export const COLLECTION = 4;

/** One thing in a record. `DIFFERENCE` is a lane that a change record sends relative to its last code. */
export interface Part {
  readonly kind: number;
  readonly bit: number;
  readonly field: FieldLayout;
  readonly lane: Lane | undefined;
  readonly axis: number;
  readonly at: number;
  /** How many of a replica's numbers a lane or a segment takes. */
  readonly size: number;
}

/** Fields with one audience and one delivery, which share a record and its mask. */
export interface Section {
  readonly index: number;
  /** Its place among the catalog's unreliable sections, or -1 if it is reliable. */
  datagramIndex: number;
  readonly archetype: ArchetypeLayout;
  readonly audience: SentTo;
  readonly unreliable: boolean;
  readonly fields: FieldLayout[];
  /** In wire order: packed bits come first. */
  readonly parts: Part[];
  mask: number;
  /** For an unreliable section: where a replica keeps the tick of the values that it holds. */
  readonly tickAt: number;
}

export interface ArchetypeLayout {
  readonly index: number;
  readonly name: string;
  readonly description: ArchetypeDescription;
  readonly fields: FieldLayout[];
  readonly sections: Section[];
  /** Those of them that are for the owner's team. */
  readonly teamSections: Section[];
  numbers: number;
  objects: number;
}

export interface MessageLayout {
  readonly index: number;
  readonly name: string;
  readonly description: MessageDescription;
  readonly fields: Codec;
  readonly reply: Codec;
  readonly bodies?: Codec;
}

export interface Layout {
  readonly parameters: RoomParameters;
  readonly position: Lane | undefined;
  readonly archetypes: readonly ArchetypeLayout[];
  readonly messages: readonly MessageLayout[];
  readonly unreliableSections: readonly Section[];
  /** Clients extrapolate, so they must hear of every tick. */
  readonly hasMotion: boolean;
  /** Something can travel unreliably, so a datagram channel is worth opening. */
  readonly usesDatagrams: boolean;
}

/** A mask and its flag bit fit a four-byte varint. */
const MASK_BITS = 27;
const AUDIENCE_ORDER = { everyone: 0, enter: 1, owner: 2, team: 3 };

function demandGrid({ position }: Layout, where: string, ...codecs: Codec[]): void {
  if (position || !codecs.some((codec) => someCodec(codec, isPosition))) return;
  throw new DeclarationError('missingGrid', where, 'a position takes its bounds from the grid; give the room a `grid`');
}

function layOutField(archetype: ArchetypeLayout, description: FieldDescription, room: Layout): FieldLayout {
  const { name, collection } = description;
  const codec = codecFromSpec(description.codec, 1);
  demandGrid(room, `${description.shape}.${name}`, codec);
  const lane = codec.is.lane && !collection ? laneOf(codec, room.position) : undefined;
  const width = isRotation(codec) ? 1 : (codec.is.axes?.length ?? 1);
  const motion = lane && description.motion && layOutMotion(description, codec, lane, room.parameters);
  const kind = collection ? 'collection' : motion ? 'motion' : lane ? 'lanes' : 'value';
  const at = lane ? archetype.numbers : archetype.objects++;
  if (lane) archetype.numbers += motion?.size ?? width;
  const keyCodec = collection?.key && codecFromSpec(collection.key, 1);
  const writable = isWritable(description, archetype.description.static);
  const index = archetype.fields.length;
  // Its section is set once all the fields are known.
  return {
    index,
    name,
    description,
    kind,
    codec,
    keyCodec,
    lane,
    width,
    motion,
    writable,
    at,
    mask: 0,
  } as FieldLayout;
}

function addSection(archetype: ArchetypeLayout, { audience, unreliable }: FieldDescription): Section {
  const index = archetype.sections.length;
  const tickAt = unreliable ? archetype.numbers++ : -1;
  const section = { index, datagramIndex: -1, archetype, audience, unreliable, fields: [], parts: [], mask: 0, tickAt };
  archetype.sections.push(section);
  if (audience === 'team') archetype.teamSections.push(section);
  return section;
}

/** Adds fields that travel together. A vector by itself gets a bit for each axis, since often only some move. */
function addUnit(section: Section, fields: readonly FieldLayout[], splitsAxes: boolean): void {
  const firstBit = section.mask + 1;
  for (const field of fields) {
    const { kind, lane } = field;
    const laneKind = lane && travelsAsDifference(lane) ? DIFFERENCE : LANE;
    const partKind = { lanes: laneKind, motion: SEGMENT, value: VALUE, collection: COLLECTION }[kind];
    for (let axis = 0; axis < (kind === 'lanes' ? field.width : 1); axis++) {
      const bit = splitsAxes ? firstBit << axis : firstBit;
      section.parts.push({
        kind: partKind,
        bit,
        field,
        lane,
        axis,
        at: field.at + axis,
        size: field.motion?.size ?? 1,
      });
      field.mask |= bit;
    }
    field.section = section;
    section.fields.push(field);
    section.mask |= field.mask;
  }
}

function groupBy<T>(items: readonly T[], keyOf: (item: T) => string): T[][] {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    if (group) group.push(item);
    else groups.set(keyOf(item), [item]);
  }
  return [...groups.values()];
}

function layOutSections(archetype: ArchetypeLayout): void {
  const sectionKey = ({ description: { audience, unreliable, shape } }: FieldLayout): string =>
    `${AUDIENCE_ORDER[audience]}${unreliable ? shape : ''}`;
  // An owner is sent a server's write but not its own, so a group never mixes the two kinds of field.
  const unitKey = ({ description: { group }, name, writable }: FieldLayout): string =>
    group === undefined ? name : `${writable} ${group}`;
  const classes = groupBy(archetype.fields, sectionKey).sort(([a], [b]) => (sectionKey(a) < sectionKey(b) ? -1 : 1));
  for (const fields of classes) {
    let section = addSection(archetype, fields[0].description);
    for (const unit of groupBy(fields, unitKey)) {
      const splitsAxes = unit[0].description.group === undefined && unit[0].kind === 'lanes';
      const used = 32 - Math.clz32(section.mask);
      if (used + (splitsAxes ? unit[0].width : 1) > MASK_BITS) section = addSection(archetype, unit[0].description);
      addUnit(section, unit, splitsAxes);
    }
  }
  for (const section of archetype.sections) section.parts.sort((a, b) => Number(packs(b)) - Number(packs(a)));
}

export const packs = ({ field }: Part): boolean => field.kind === 'lanes' && isPacked(field.codec);

function demandFitsDatagram(where: string, bytes: number): void {
  if (bytes <= MOST_ENTRY_BYTES) return;
  const advice = `it can take ${bytes} bytes, and a datagram holds ${MOST_ENTRY_BYTES}; shorten it or make it reliable`;
  throw new DeclarationError('datagramTooLarge', where, advice);
}

/** The message that the next integer names, which must be of this kind. */
export function readMessageOf(reader: ByteReader, layout: Layout, kind: MessageDescription['kind']): MessageLayout {
  const message = reader.pick(layout.messages);
  if (message.description.kind !== kind) throw new WireError(`${message.name} is not sent this way`);
  return message;
}

/** Turns a catalog into byte layouts. The server and its clients run this on the same description. */
export function layOut(catalog: CatalogDescription, parameters: RoomParameters): Layout {
  const { grid } = parameters;
  const position = grid && (quant(grid.min, grid.max, grid.bits).is.lane as Lane);
  const room = { parameters, position } as Layout;
  const archetypes = catalog.archetypes.map((description, index) => {
    const archetype: ArchetypeLayout = {
      index,
      name: description.name,
      description,
      fields: [],
      sections: [],
      teamSections: [],
      numbers: 0,
      objects: 0,
    };
    for (const field of description.fields) archetype.fields.push(layOutField(archetype, field, room));
    layOutSections(archetype);
    return archetype;
  });
  const unreliableSections = archetypes.flatMap(({ sections }) => sections.filter((section) => section.unreliable));
  unreliableSections.forEach((section, index) => {
    section.datagramIndex = index;
    const bytes = section.fields.reduce((sum, { codec, motion }) => sum + (motion?.maxBytes ?? codec.is.maxBytes), 0);
    demandFitsDatagram(section.fields[0].description.shape, bytes);
  });
  const messages = catalog.messages.map((description, index) => {
    const [fields, reply] = [codecFromSpec(description.fields), codecFromSpec(description.reply)];
    const bodies = description.bodies && codecFromSpec(description.bodies);
    demandGrid(room, description.name, fields, reply, bodies ?? reply);
    if (description.kind === 'input')
      demandFitsDatagram(description.name, Math.max(fields.is.maxBytes, reply.is.maxBytes));
    return { index, name: description.name, description, fields, reply, bodies };
  });
  const hasMotion = archetypes.some(({ fields }) => fields.some((field) => field.motion));
  const usesDatagrams =
    unreliableSections.length > 0 || catalog.messages.some((each) => each.unreliable || each.kind === 'input');
  return { parameters, position, archetypes, messages, unreliableSections, hasMotion, usesDatagrams };
}
