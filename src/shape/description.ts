import type { CodecSpec } from '../codec/codec.ts';
import { encodeUtf8 } from '../wire/utf8.ts';
import type { SentTo } from './projection.ts';
import type { Propagation } from './shapes.ts';

// The catalog as JSON. Both ends lay out their frames from this alone, so equal descriptions mean equal layouts.

export interface MotionDescription {
  readonly tolerance: number;
  readonly maxAge: number;
  readonly ignoreTickDilation: boolean;
}

export interface FieldDescription {
  readonly name: string;
  /** The shape whose `propagates` and delivery it follows. */
  readonly shape: string;
  readonly codec: CodecSpec;
  readonly collection?: { readonly key?: CodecSpec; readonly max: number };
  readonly audience: SentTo;
  readonly unreliable: boolean;
  readonly propagates: Propagation;
  /** A fraction or a computed value: no client can write it. */
  readonly derived: boolean;
  readonly group?: string;
  readonly teleport?: number;
  readonly motion?: MotionDescription;
  readonly formerNames?: readonly string[];
}

export interface ArchetypeDescription {
  readonly name: string;
  /** The replicated shapes that it is made of. */
  readonly shapes: readonly string[];
  readonly static: boolean;
  readonly fields: readonly FieldDescription[];
}

/** What a field of a message says for the sake of other catalogs. */
export interface MemberOptions {
  readonly formerNames?: readonly string[];
  /** See message-defaults.ts. */
  readonly default?: string;
}

export interface MessageDescription {
  readonly name: string;
  readonly kind: 'command' | 'rpc' | 'event' | 'input';
  readonly fields: CodecSpec;
  readonly reply: CodecSpec;
  readonly unreliable: boolean;
  readonly owns?: string;
  /** It carries the time that its sender was drawing. */
  readonly timed: boolean;
  /** An input's steps a second. */
  readonly stepRate?: number;
  /** For an input with physics: the bodies that follow the state in each acknowledgement. */
  readonly bodies?: CodecSpec;
  /** By field, for those that have any. */
  readonly fieldOptions?: Readonly<Record<string, MemberOptions>>;
  readonly replyOptions?: Readonly<Record<string, MemberOptions>>;
}

export interface CatalogDescription {
  readonly protocol: number;
  /** The game's own number for this catalog, unless that is 0. */
  readonly version?: number;
  readonly archetypes: readonly ArchetypeDescription[];
  readonly messages: readonly MessageDescription[];
  /** By shape, for those that have any. */
  readonly formerNames?: Readonly<Record<string, readonly string[]>>;
}

/** Whether the server accepts the owner's writes to this field. */
export const isWritable = (field: FieldDescription, isStatic: boolean): boolean =>
  !isStatic && !field.derived && field.audience !== 'enter' && field.propagates !== 'serverAuthoritative';

/** Changes whenever the frame format does, so that an older client is refused rather than misled. */
export const PROTOCOL_VERSION = 2;

/** Room for a date and a time, such as 203012311530. */
export const HIGHEST_VERSION = 10 ** 15 - 1;

/** 64-bit FNV-1a. It tells builds apart; it is no defence against anyone. */
export function hashOf(text: string): string {
  let hash = 0xcbf29ce484222325n;
  for (const byte of encodeUtf8(text)) hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  return hash.toString(16).padStart(16, '0');
}
