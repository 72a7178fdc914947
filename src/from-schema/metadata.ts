import { TypeContext } from '@colyseus/schema';
import type { Codec } from '../codec/codec.ts';
import { angle, quant, quantize, quantizeAngle, snorm, unorm } from '../codec/numbers.ts';

// What @colyseus/schema 5 records of a class.

export type SchemaClass = new (...args: never) => object;

interface Quantized {
  readonly min: number;
  readonly max: number;
  readonly bits: 8 | 16 | 32;
  readonly wrap: boolean;
}

export type SchemaType = string | SchemaClass | { readonly quantized: Quantized } | Partial<Record<Container, unknown>>;

const CONTAINERS = ['array', 'map', 'set', 'collection', 'stream'] as const;
type Container = (typeof CONTAINERS)[number];

export interface SchemaField {
  readonly name: string;
  readonly type: SchemaType;
  /** Set by `view()`. */
  readonly tag?: number;
  readonly optional?: boolean;
  readonly deprecated?: boolean;
  readonly patchOnly?: boolean;
  readonly fullStateOnly?: boolean;
  readonly stream?: boolean;
}

const MOST_FIELDS = 64;

/** By index, with a parent class's fields inherited. */
function metadataOf(schema: unknown): Record<number, SchemaField | undefined> | undefined {
  const { metadata } = Symbol as { metadata?: symbol };
  return typeof schema === 'function' && metadata ? Reflect.get(schema, metadata) : undefined;
}

export const isSchemaClass = (value: unknown): value is SchemaClass => metadataOf(value)?.[0] !== undefined;

/** The class of a Schema instance. Undefined for any other value. */
export function classOf(value: unknown): SchemaClass | undefined {
  const made = (value as object | undefined)?.constructor;
  return made !== Object && isSchemaClass(made) ? made : undefined;
}

/** A collection's kind and the type of its entries, or else the type itself. */
export function contentsOf(type: SchemaType): { readonly container?: Container; readonly item: SchemaType } {
  const container = typeof type === 'object' ? CONTAINERS.find((kind) => kind in type) : undefined;
  return { container, item: container ? Reflect.get(type as object, container) : type };
}

/** A class, then all that have been declared to extend it, since a field of that class may hold any of them. */
export function familyOf(schema: SchemaClass): SchemaClass[] {
  const descends = (other: object): boolean => Object.prototype.isPrototypeOf.call(schema, other);
  return [schema, ...[...TypeContext.inheritedTypes.values()].flatMap((classes) => [...classes].filter(descends))];
}

export function schemaFieldsOf(schema: SchemaClass): SchemaField[] {
  const metadata = metadataOf(schema) ?? {};
  return Array.from({ length: MOST_FIELDS }, (_, index) => metadata[index]).filter(
    (declared): declared is SchemaField => declared !== undefined && !declared.deprecated,
  );
}

/** A codec of the same width and range, if there is one. */
export function quantizedCodec({ min, max, bits, wrap }: Quantized): Codec<number> | undefined {
  if (wrap) {
    const spans = (turn: number): boolean => Math.abs(max - min - turn) < 1e-9;
    if (spans(2 * Math.PI)) return angle(bits);
    return spans(360) && bits !== 32 ? quantizeAngle(bits) : undefined;
  }
  if (max === 1 && min === 0) return unorm(bits);
  if (max === 1 && min === -1) return snorm(bits);
  return bits === 32 ? quant(min, max, bits) : quantize(min, max, bits);
}
