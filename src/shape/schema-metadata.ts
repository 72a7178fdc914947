import type { Codec } from '../codec/codec.ts';
import { angle, quant, quantize, quantizeAngle, snorm, unorm } from '../codec/numbers.ts';

// What @colyseus/schema 5 records of a class. It is read without importing the library, which declarations do not need.

export type SchemaClass = new (...args: never) => object;

interface Quantized {
  readonly min: number;
  readonly max: number;
  readonly bits: 8 | 16 | 32;
  readonly wrap: boolean;
}

export type SchemaType =
  string | SchemaClass | { readonly array?: SchemaType; readonly map?: SchemaType; readonly quantized?: Quantized };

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

export const isSchemaClass = (value: unknown): boolean => metadataOf(value)?.[0] !== undefined;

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
