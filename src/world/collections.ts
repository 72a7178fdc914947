import { type Codec, type CodecContext, loadValue, sameValue } from '../codec/codec.ts';
import { ValueError } from '../codec/errors.ts';
import { renamed } from '../codec/references.ts';

/** One change to a collection. `key` is an index in a list. */
export type Edit<Key = unknown, Value = unknown> =
  | { readonly op: 'set' | 'insert'; readonly key: Key; readonly value: Value }
  | { readonly op: 'remove'; readonly key: Key }
  | { readonly op: 'clear' };

export const CLEAR: Edit<never, never> = Object.freeze({ op: 'clear' });

export interface CollectionRules {
  readonly where: string;
  readonly max: number;
  readonly key: Codec | undefined;
  /** The entries' codec, then any other that they are sent in. */
  readonly codecs: readonly Codec[];
}

/** The entity that a collection belongs to. */
export interface CollectionHost {
  readonly context: CodecContext;
  entityOf(netId: number): unknown;
  /** Throws if the entity is gone. */
  beforeRead(): void;
  /** Throws if it may not be changed here and now. */
  beforeEdit(): void;
  /** Runs before the entries are compared with a value. */
  beforeSearch?(): void;
  /** May throw a better error than that it is full. */
  beforeOverflow?(): void;
  applying?(edit: Edit): void;
  edited(): void;
}

export interface ReadonlyList<Item> extends Iterable<Item> {
  readonly count: number;
  /** Undefined past the end. */
  get(index: number): Item | undefined;
  contains(item: Item): boolean;
  indexOf(item: Item): number;
}
export interface List<Item> extends ReadonlyList<Item> {
  set(index: number, item: Item): void;
  add(item: Item): void;
  insert(index: number, item: Item): void;
  /** Removes the first equal entry, and says whether there was one. */
  remove(item: Item): boolean;
  removeAt(index: number): void;
  clear(): void;
}
export interface ReadonlyDictionary<Key, Value> extends Iterable<[Key, Value]> {
  readonly count: number;
  get(key: Key): Value | undefined;
  containsKey(key: Key): boolean;
  contains(value: Value): boolean;
  keys(): IterableIterator<Key>;
  values(): IterableIterator<Value>;
}
export interface Dictionary<Key, Value> extends ReadonlyDictionary<Key, Value> {
  set(key: Key, value: Value): void;
  /** Throws if the key is there already. */
  add(key: Key, value: Value): void;
  /** Says whether the key was there. */
  remove(key: Key): boolean;
  clear(): void;
}

const SPARE_EDITS = 8;

/** Holds entries in stored form and logs each edit until it has been sent. Members with `$` are the engine's. */
export abstract class Collection {
  /** Null once the edits would be longer than the contents. */
  $edits: Edit[] | null = [];
  protected readonly rules: CollectionRules;
  protected readonly host: CollectionHost;

  constructor(rules: CollectionRules, host: CollectionHost) {
    this.rules = rules;
    this.host = host;
  }

  abstract get $size(): number;
  abstract $entries(): Iterable<readonly [unknown, unknown]>;
  abstract $has(key: unknown): boolean;
  /** The stored value at a key that it has. */
  abstract $at(key: unknown): unknown;
  /** Makes an edit that is known to fit, without logging it. */
  abstract $apply(edit: Edit): void;
  /** Whether these edits, in turn, stay within the contents and the most entries. */
  abstract $fits(edits: readonly Edit[]): boolean;
  /** Fills a new collection from a game's value. */
  abstract $fill(values: Iterable<unknown>): void;

  get count(): number {
    this.host.beforeRead();
    return this.$size;
  }

  clear(): void {
    this.host.beforeEdit();
    if (this.$size > 0) this.$edit(CLEAR);
  }

  contains(value: unknown): boolean {
    return this.keyOf(value) !== undefined;
  }

  $edit(edit: Edit): void {
    this.host.applying?.(edit);
    this.$apply(edit);
    const edits = this.$edits;
    const last = edits?.at(-1);
    if (edit.op === 'set' && last?.op === 'set' && last.key === edit.key) edits?.pop();
    if (edits && edits.push(edit) > this.$size + SPARE_EDITS) this.$edits = null;
    this.host.edited();
  }

  /** The edits that make any collection equal to this one. */
  $asEdits(): Edit[] {
    const op = this.rules.key ? 'set' : 'insert';
    return [CLEAR, ...Array.from(this.$entries(), ([key, value]): Edit => ({ op, key, value }))];
  }

  /** Replaces each net id in its entries. */
  $redirect(to: (netId: number) => number | null): void {
    for (const [key, stored] of [...this.$entries()]) {
      const value = renamed(this.rules.codecs[0], stored, to);
      if (!sameValue(value, stored)) this.$edit({ op: 'set', key, value });
    }
  }

  $sent(): void {
    if (this.$edits?.length !== 0) this.$edits = [];
  }

  $load(stored: unknown): unknown {
    return loadValue(this.rules.codecs[0], stored, this.host.entityOf);
  }

  $store(value: unknown): unknown {
    const { codecs, where } = this.rules;
    for (let i = 1; i < codecs.length; i++) codecs[i].is.store(value, where, this.host.context);
    return codecs[0].is.store(value, where, this.host.context);
  }

  protected keyOf(value: unknown): unknown {
    this.host.beforeRead();
    this.host.beforeSearch?.();
    let wanted: unknown;
    try {
      wanted = this.$store(value);
    } catch (error) {
      // What cannot be stored is not in here. On a client, a misfit of the server's codec alone comes as a cause.
      if (error instanceof ValueError || (error as Error)?.cause instanceof ValueError) return undefined;
      throw error;
    }
    for (const [key, stored] of this.$entries()) if (sameValue(stored, wanted)) return key;
    return undefined;
  }

  protected demandRoom(): void {
    const { where, max } = this.rules;
    if (this.$size < max) return;
    this.host.beforeOverflow?.();
    throw new ValueError(`${where} is full: it holds at most ${max} entries`);
  }
}
