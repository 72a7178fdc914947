import { z } from 'zod';
import { ValueError } from '../../codec/errors.ts';

// Entities as JSON, apart from any catalog. docs/stored-format.md describes it.

export const IMAGE_VERSION = 1;

export type Json = null | boolean | number | string | readonly Json[] | { readonly [key: string]: Json };

export type ImageScope = { readonly area: string; readonly cell?: string } | { readonly account: string };

/** Where an entity is, whose it is, and who sees it. A child has its parent's owner and scope. */
export interface Placing {
  readonly parent?: number | undefined;
  /** An account. */
  readonly owner?: string | undefined;
  readonly scope?: ImageScope | undefined;
  readonly visibleTo?: 'owner' | { readonly team: Json } | undefined;
  /** The account whose client created it. */
  readonly creator?: string | undefined;
}

export interface ImageEntity extends Placing {
  readonly id: number;
  readonly archetype: string;
  readonly fields: Readonly<Record<string, Json>>;
}

export interface ImageArea {
  readonly name: string;
  readonly cells: readonly string[];
}

/** The former names of an archetype, or of one of its fields, so that an older catalog finds it too. */
export interface Rename {
  readonly archetype: string;
  readonly field?: string;
  readonly from: readonly string[];
}

/** Where a player was in one world. */
export interface Whereabouts {
  readonly world: string;
  readonly team?: Json;
  readonly area?: string;
  readonly cells?: readonly string[];
  /** Their character's scope, if that is not their area. */
  readonly character?: ImageScope;
}

/** All of an image but its entities. */
export interface ImageHead {
  readonly areas?: readonly ImageArea[];
  readonly renames?: readonly Rename[];
  /** For an account: the world whose ticks it counts in, if any. */
  readonly world?: string;
  /** For an account. The latest comes last. */
  readonly whereabouts?: readonly Whereabouts[];
}

/** Entities and their values, fit for `JSON.stringify`. */
export interface Image extends ImageHead {
  readonly version: number;
  readonly tick: number;
  /** Oldest first. */
  readonly entities: readonly ImageEntity[];
}

const DEEPEST_VALUE = 64;

function isJson(value: unknown, depth = 0): value is Json {
  if (typeof value !== 'object') return ['string', 'boolean'].includes(typeof value) || Number.isFinite(value);
  if (value === null) return true;
  const isPlain = Array.isArray(value) || [Object.prototype, null].includes(Object.getPrototypeOf(value));
  return isPlain && depth < DEEPEST_VALUE && Object.values(value).every((inner) => isJson(inner, depth + 1));
}

const json = z.custom<Json>(isJson, `expected JSON that nests at most ${DEEPEST_VALUE} deep`);
const name = z.string().min(1);
/** Of any length, since a field's name takes the prefix of its mixin. */
const identifier = z
  .string()
  .regex(/^[A-Za-z]\w*$/, 'expected a letter, then letters, digits or underscores, in ASCII');
const id = z.int().positive();
const scope = z.union([z.strictObject({ area: name, cell: name.optional() }), z.strictObject({ account: name })]);

const imageSchema = z.strictObject({
  version: z.literal(IMAGE_VERSION, `expected the number ${IMAGE_VERSION}; a higher one needs a later Shapewire`),
  tick: z.int().min(0),
  areas: z.array(z.strictObject({ name, cells: z.array(name) })).optional(),
  renames: z
    .array(z.strictObject({ archetype: identifier, field: identifier.optional(), from: z.array(identifier) }))
    .optional(),
  world: name.optional(),
  whereabouts: z
    .array(
      z.strictObject({
        world: name,
        team: json.optional(),
        area: name.optional(),
        cells: z.array(name).optional(),
        character: scope.optional(),
      }),
    )
    .optional(),
  entities: z.array(
    z.strictObject({
      id,
      archetype: identifier,
      parent: id.optional(),
      owner: name.optional(),
      scope: scope.optional(),
      visibleTo: z.union([z.literal('owner'), z.strictObject({ team: json })]).optional(),
      creator: name.optional(),
      fields: z.record(identifier, json),
    }),
  ),
});

/** Each id is used once, and each parent is there and not inside its own child. */
function checkFamilies(entities: readonly ImageEntity[]): void {
  const parents = new Map<number, number | undefined>();
  for (const { id, parent } of entities) {
    if (parents.has(id)) throw new ValueError(`The image has two entities with the id ${id}`);
    parents.set(id, parent);
  }
  const walkedFrom = new Map<number, number>();
  for (const { id } of entities) {
    let at: number | undefined = id;
    for (; at !== undefined && !walkedFrom.has(at); at = parents.get(at)) {
      if (!parents.has(at)) throw new ValueError(`The image names the parent ${at}, and has no such entity`);
      walkedFrom.set(at, id);
    }
    if (at !== undefined && walkedFrom.get(at) === id) throw new ValueError(`The image has entity ${at} inside itself`);
  }
}

/** Throws a `ValueError` that says where it is not an image. */
export function checkImage(given: unknown): Image {
  const parsed = imageSchema.safeParse(given);
  if (!parsed.success) {
    const [{ path, message }] = parsed.error.issues;
    throw new ValueError(`${['image', ...path].join('.')}: ${message}`);
  }
  checkFamilies(parsed.data.entities);
  return parsed.data;
}
