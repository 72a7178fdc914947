import type { ByteReader } from '../wire/reader.ts';
import type { ByteWriter } from '../wire/writer.ts';
import type { Lane } from './lane.ts';
import { typed } from './typed.ts';

/** A codec as JSON: its factory's name, then the arguments. The catalog carries these. */
export type CodecSpec = readonly [name: string, ...args: unknown[]];

export interface Vector2 {
  x: number;
  y: number;
}
export interface Vector3 extends Vector2 {
  z: number;
}
export interface Quaternion extends Vector3 {
  w: number;
}

/** What some codecs need to know of the room that they run in. */
export interface CodecContext {
  /** The tick that `tickLo` is measured from. */
  readonly tick: number;
  /** One axis of `pos2` and `pos3`. */
  readonly position: Lane | undefined;
  /** True where the bytes come from a client: non-finite numbers and unknown enum codes are then refused. */
  readonly strict: boolean;
  /** The net id of a live handle of this room, or undefined for anything else. */
  netIdOf(entity: unknown): number | undefined;
  /** Writes the number that stands for a text and returns true, or returns false to have the text go inline. */
  readonly writeInterned?: ((writer: ByteWriter, text: string) => boolean) | undefined;
  readInterned?(reader: ByteReader, head: number): string;
  readonly onClamp?: (() => void) | undefined;
}

export const NO_ROOM: CodecContext = { tick: 0, position: undefined, strict: false, netIdOf: () => undefined };

/** Finds an entity. `shape` names the shape that the reference is declared to have, if any. */
export type EntityResolver = (netId: number, shape?: string) => unknown;

/** What the engine needs of a codec. Values here are in stored form: immutable, with net ids for entities. */
export interface CodecBehaviour {
  /** Set for codecs made of numbers, which are stored in typed columns. Positions take theirs from the grid. */
  readonly lane?: Lane | 'position';
  /** A vector's members. */
  readonly axes?: readonly string[];
  /** For `bool` and `enum`: the values that codes 0, 1, … stand for. */
  readonly choices?: readonly unknown[];
  readonly saturating?: boolean;
  /** The codecs that this one is made of. */
  readonly parts?: readonly Codec[];
  readonly maxBytes: number;
  readonly initial: unknown;
  /** Checks a game's value and returns it in stored form. Throws a `ValueError` that starts with `where`. */
  store(value: unknown, where: string, context: CodecContext): unknown;
  /** Turns a stored value back into a game's value. Absent where the two are the same. */
  load?(stored: unknown, entityOf: EntityResolver): unknown;
  write(writer: ByteWriter, stored: unknown, context: CodecContext): void;
  read(reader: ByteReader, context: CodecContext): unknown;
}

/** Type-level only: what the compiler knows of a codec besides its value, so that it can refuse a misplaced one. */
export type CodecTrait = 'plain' | 'saturating' | 'quantized' | 'turning' | 'position' | 'velocity' | 'interned';

/** A value inside another, or in a message, is frozen. Only an entity's own vector is written one axis at a time. */
export type Frozen<Value> = Value extends Vector2 ? Readonly<Value> : Value;

/** Shows an intersection as one object in an editor. */
export type Flat<Value> = { [Key in keyof Value]: Value[Key] } & {};

/** What a value looks like on the wire. Two codecs are equal when their `toString()` texts are. */
export interface Codec<T = unknown, Trait = CodecTrait> {
  readonly kind: string;
  readonly spec: CodecSpec;
  /** @internal */
  readonly is: CodecBehaviour;
  /** Never set: these carry types. */
  readonly '~value': T;
  readonly '~facts': Trait;
  toString(): string;
  equals(other: Codec): boolean;
}

function textOf(spec: CodecSpec): string {
  const [name, ...args] = spec;
  if (name === 'saturate') return `${textOf(args[0] as CodecSpec)}.saturate()`;
  if (name === 'enum') return `enum(${JSON.stringify(args[0])},${args[1]})`;
  if (name === 'struct') {
    const members = (args[0] as [string, CodecSpec][]).map(([key, member]) => `${key}:${textOf(member)}`);
    return `struct({${members}})`;
  }
  if (name === 'union') {
    const variants = (args[1] as [string, CodecSpec][]).map(
      ([key, of]) => `${JSON.stringify(key)}:${textOf(of).slice(7, -1)}`,
    );
    return `union(${args[0]},{${variants}})`;
  }
  return args.length === 0 ? name : `${name}(${args.map((arg) => (Array.isArray(arg) ? textOf(typed(arg)) : arg))})`;
}

export function defineCodec<T, Extra = unknown>(
  spec: CodecSpec,
  is: CodecBehaviour,
  extra?: Extra,
): Codec<T, never> & Extra {
  const text = textOf(spec);
  const equals = (other: Codec): boolean => String(other) === text;
  return typed(Object.freeze({ kind: spec[0], spec, is: Object.freeze(is), toString: () => text, equals, ...extra }));
}

export const isCodec = (value: unknown): value is Codec =>
  typeof value === 'object' && value !== null && 'spec' in value && 'is' in value;

/** Whether the codec, or any codec inside it, passes the test. */
export const someCodec = (codec: Codec, test: (codec: Codec) => boolean): boolean =>
  test(codec) || (codec.is.parts ?? []).some((part) => someCodec(part, test));

/** A single number, as opposed to a vector, a boolean or an enum. */
export const isNumberCodec = ({ is }: Codec): boolean => is.lane !== undefined && !is.axes && !is.choices;

export const isPacked = ({ is }: Codec): boolean => typeof is.lane === 'object' && is.lane.packed;

/** Writes a value that is a section by itself, so that any bits it leaves are closed. */
export function writeValue(writer: ByteWriter, codec: Codec, stored: unknown, context: CodecContext): void {
  codec.is.write(writer, stored, context);
  writer.endPack();
}

export function readValue(reader: ByteReader, codec: Codec, context: CodecContext): unknown {
  const stored = codec.is.read(reader, context);
  reader.endPack();
  return stored;
}

export const loadValue = (codec: Codec, stored: unknown, entityOf: EntityResolver): unknown =>
  codec.is.load ? codec.is.load(stored, entityOf) : stored;

/** A struct's or a vector's value. */
export type Members = Record<string, unknown>;

/** Deep equality of two stored values. */
export function sameValue(a: unknown, b: unknown): boolean {
  if (a === b || Object.is(a, b)) return true;
  if (typeof a !== 'object' || typeof b !== 'object' || a === null || b === null) return false;
  if (Array.isArray(a) || a instanceof Uint8Array) {
    const others = b as ArrayLike<unknown>;
    return a.length === others.length && a.every((item: unknown, i: number) => sameValue(item, others[i]));
  }
  for (const key in a) if (!sameValue((a as Members)[key], (b as Members)[key])) return false;
  return true;
}
