import { NO_ROOM } from '../../src/codec/codec.ts';
import { codecFromSpec } from '../../src/codec/index.ts';
import type { ArchetypeLayout, FieldLayout, Layout, Section } from '../../src/protocol/layout.ts';
import type { Game } from '../../src/shape/catalog.ts';
import { defaultOf } from '../../src/shape/defaults.ts';
import { type CatalogDescription, type FieldDescription, isWritable } from '../../src/shape/description.ts';
import type { ArchetypeModel } from '../../src/shape/model.ts';
import { pairUp, shapeNamed } from '../../src/shape/pairing.ts';
import type { WirePlan } from '../../src/shape/wire-plan.ts';
import { bindCodec } from './codecs.ts';

/** One archetype, as the server sends it and as this client knows it. */
export interface BoundArchetype {
  /** Undefined if it is local, or the server lacks it. */
  readonly layout: ArchetypeLayout | undefined;
  /** Undefined if this client lacks it. */
  readonly model: ArchetypeModel | undefined;
  /** Its entities are read past: the game never meets one. */
  readonly isSkipped: boolean;
  /** The fields that the game reads, in the order of the model's `wire`. */
  readonly fields: readonly FieldLayout[];
  /** How many objects a row keeps. */
  readonly objects: number;
}

/** The index of a field or a message that the server lacks. */
export const ABSENT = -1;

/** The value that a new entity has in a field, as a game would write it. Undefined stands for its codec's zero. */
export function firstValueOf(plan: WirePlan | undefined): unknown {
  const value = plan?.source && !plan.description.derived ? defaultOf(plan.source.definition) : undefined;
  return typeof value === 'bigint' ? Number(value) : value;
}

/** What a field that the server lacks reads as: in stored form, or for a collection its entries. */
export function absentValueOf(plan: WirePlan): unknown {
  const value = firstValueOf(plan);
  if (plan.description.collection) return value;
  return value === undefined ? plan.codec.is.initial : plan.codec.is.store(value, plan.name, NO_ROOM);
}

/** It is in no record, and is otherwise a field like any other. */
function absentField(description: FieldDescription, isStatic: boolean, at: number): FieldLayout {
  const { name, codec, collection, audience } = description;
  return {
    index: ABSENT,
    name,
    description,
    kind: collection ? 'collection' : 'value',
    codec: codecFromSpec(codec, 1),
    keyCodec: collection?.key && codecFromSpec(collection.key, 1),
    lane: undefined,
    width: 1,
    motion: undefined,
    writable: isWritable(description, isStatic),
    at,
    mask: 0,
    section: { audience, unreliable: false } as Section,
  };
}

/** The layout's own fields take this client's names and codecs, since its sections and parts refer to them. */
function bindFields(model: ArchetypeModel, layout: ArchetypeLayout | undefined): BoundArchetype {
  const ours = model.wire.map(({ description }) => description);
  const pairs = pairUp(ours, layout?.fields.map((field) => ({ ...field.description, field })) ?? []);
  let objects = layout?.objects ?? 0;
  const fields = ours.map((description) => {
    const { name, codec, collection } = description;
    const sent = pairs.get(description)?.field;
    if (!sent) return absentField(description, model.static, objects++);
    const keyCodec = collection?.key && sent.keyCodec && bindCodec(collection.key, sent.keyCodec);
    return Object.assign(sent, { name, codec: bindCodec(codec, sent.codec), keyCodec });
  });
  return { layout, model, isSkipped: false, fields, objects };
}

/** The server's archetypes in its order, and then those that only this client has. */
export function bindArchetypes(game: Game | null, catalog: CatalogDescription, layout: Layout): BoundArchetype[] {
  const models = game?.model.archetypes ?? [];
  const pairs = pairUp(
    models.flatMap((model) =>
      game && model.description ? { ...shapeNamed(game.description, model.name), model } : [],
    ),
    layout.archetypes.map((each) => ({ ...shapeNamed(catalog, each.name), layout: each })),
  );
  const modelOf = new Map([...pairs].map(([ours, theirs]) => [theirs.layout, ours.model]));
  const sent = layout.archetypes.map((each): BoundArchetype => {
    const model = modelOf.get(each);
    if (model) return bindFields(model, each);
    return { layout: each, model, isSkipped: game !== null, fields: game ? [] : each.fields, objects: each.objects };
  });
  const paired = new Set(modelOf.values());
  return [...sent, ...models.flatMap((model) => (paired.has(model) ? [] : bindFields(model, undefined)))];
}
