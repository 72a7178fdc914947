import type { Codec } from '../codec/codec.ts';
import { DeclarationError } from '../codec/errors.ts';
import { codec } from '../codec/index.ts';
import { typed } from '../codec/typed.ts';
import { demandDefined } from './check-shape.ts';
import { dictionaryOf, type Field, type FieldLike, type Fields, field, listOf } from './field.ts';
import type { DictionaryMarker, ListMarker } from './markers.ts';
import {
  isSchemaClass,
  quantizedCodec,
  type SchemaClass,
  type SchemaField,
  type SchemaType,
  schemaFieldsOf,
} from './schema-metadata.ts';
import { type ArchetypeOptions, archetype, type Declared } from './shapes.ts';

export interface FromSchemaOptions extends ArchetypeOptions {
  /** These replace the class's fields of the same names, or add to them. */
  readonly fields?: Fields;
  /** Fields of the class to leave out. */
  readonly omit?: readonly string[];
  /** Schema has no bounds, and Shapewire has one on everything. 1,024 each by default. */
  readonly maxTextBytes?: number;
  readonly maxEntries?: number;
  /** Makes the instance that defaults are read from, for a class whose constructor needs arguments. */
  readonly defaults?: () => object;
}

type DataKey<Instance> = {
  [Key in keyof Instance & string]: Key extends `~${string}` | 'isTrackingPaused'
    ? never
    : Instance[Key] extends (...args: never[]) => unknown
      ? never
      : Key;
}[keyof Instance & string];
type Plain<Value> = Value extends object ? { readonly [Key in DataKey<Value>]: Plain<Value[Key]> } : Value;
type Stored<Value> = [Value] extends [{ get(key: never): infer Entry; set: unknown }]
  ? DictionaryMarker<string, Plain<Exclude<Entry, undefined>>>
  : [Value] extends [{ push: unknown; [index: number]: infer Item }]
    ? ListMarker<Plain<Item>>
    : Plain<Value>;
type Given<Options, Key extends string, Otherwise> = Options extends Record<Key, infer Value> ? Value : Otherwise;
type OwnFields<Options> = Given<Options, 'fields', Record<never, never>>;
type Skipped<Options> = keyof OwnFields<Options> | (Options extends { omit: readonly (infer Key)[] } ? Key : never);

type Converted<Instance, Options> = Omit<
  Options,
  Exclude<keyof FromSchemaOptions, keyof ArchetypeOptions> | 'fields'
> & {
  readonly replicated: Given<Options, 'replicated', 'reliable'>;
  readonly propagates: Given<Options, 'propagates', 'serverAuthoritative'>;
  readonly fields: OwnFields<Options> & {
    readonly [Key in Exclude<DataKey<Instance>, Skipped<Options>>]: Field<Stored<Instance[Key]>, undefined, never>;
  };
};

type Values = Record<string, unknown>;

function noEquivalent(where: string, what: string): never {
  throw new DeclarationError('unsendable', where, `${what}; declare the field in \`fields\`, or name it in \`omit\``);
}

class Converter {
  private readonly text: Codec<string>;
  private readonly maxEntries: number;
  private readonly nesting: SchemaClass[] = [];

  constructor(maxTextBytes: number, maxEntries: number) {
    this.text = codec.str(maxTextBytes);
    this.maxEntries = maxEntries;
  }

  field(declared: SchemaField, where: string, first: unknown): FieldLike {
    const converted = this.bareField(declared, where) as Field;
    const initial = plainValue(declared.type, first);
    const started = initial === undefined ? converted : converted.default(initial);
    return declared.fullStateOnly ? started.onEnter() : started;
  }

  /** A property that Schema does not send is still there for the server's code. */
  unsentField(where: string, first: unknown): FieldLike {
    if (!['number', 'string', 'boolean'].includes(typeof first))
      noEquivalent(
        where,
        'Schema does not send this value, and it belongs in local() on a mixin that is not replicated',
      );
    const stored = this.codec(typeof first, where);
    return field(stored).default(first).notSent();
  }

  private bareField(declared: SchemaField, where: string): FieldLike {
    checkModifiers(declared, where);
    const { type } = declared;
    if (typeof type !== 'object' || !(type.array || type.map)) {
      const stored = this.memberCodec(declared, where);
      // Schema sends every change, where a float here would wait for a large one.
      return stored === codec.f32 || stored === codec.f64 ? field(stored).threshold(0) : field(stored);
    }
    if (declared.optional) noEquivalent(where, 'a collection is always there, so it cannot be optional');
    if (type.array) return listOf(this.codec(type.array, where), this.maxEntries);
    return dictionaryOf(this.text, this.codec(type.map as SchemaType, where), this.maxEntries);
  }

  private memberCodec({ type, optional }: SchemaField, where: string): Codec {
    return optional ? codec.optional(this.codec(type, where)) : this.codec(type, where);
  }

  private codec(type: SchemaType, where: string): Codec {
    if (typeof type === 'string') return this.primitive(type, where);
    if (typeof type === 'function') return this.struct(type, where);
    if (type.quantized)
      return (
        quantizedCodec(type.quantized) ??
        noEquivalent(where, 'only radians, and degrees in up to 16 bits, wrap; scale it to codec.angle')
      );
    if (type.array || type.map) noEquivalent(where, 'an entry holds no collection; make its class an archetype too');
    const [kind] = Object.keys(type);
    if (kind === 'set') noEquivalent(where, 'there are no sets; use dictionaryOf(key, codec.bool)');
    return noEquivalent(where, `there is no "${kind}" type; use listOf(), or make each entry an entity`);
  }

  private primitive(type: string, where: string): Codec {
    const { bool, i8, i16, i32, u8, u16, u32, f32, f64 } = codec;
    const integers = { int8: i8, int16: i16, int32: i32, uint8: u8, uint16: u16, uint32: u32 };
    // Schema's 64-bit integers are JavaScript numbers, which f64 holds exactly.
    const floats = { float32: f32, float64: f64, number: f64, int64: f64, uint64: f64 };
    const known: Record<string, Codec | undefined> = { string: this.text, boolean: bool, ...integers, ...floats };
    return known[type] ?? noEquivalent(where, `no ${type} reaches the wire; use field(codec.u32.saturate()).bigint()`);
  }

  private struct(nested: SchemaClass, where: string): Codec {
    if (this.nesting.includes(nested)) noEquivalent(where, 'the class holds itself; use codec.entityRef');
    this.nesting.push(nested);
    const members = schemaFieldsOf(nested).map((member) => {
      const path = `${where}.${member.name}`;
      checkModifiers(member, path);
      // Sending it with every change of its struct would show clients values that Schema kept from them.
      if (member.fullStateOnly) noEquivalent(path, 'a struct is sent whole, so no member of it is fullStateOnly');
      return [member.name, this.memberCodec(member, path)] as const;
    });
    this.nesting.pop();
    if (members.length === 0) noEquivalent(where, 'its class has no fields');
    return codec.struct(Object.fromEntries(members));
  }
}

function checkModifiers({ tag, patchOnly, stream }: SchemaField, where: string): void {
  if (tag !== undefined) noEquivalent(where, 'who sees a view() field is up to code; use field(…).owner(), or a scope');
  if (patchOnly) noEquivalent(where, 'state reaches late joiners too; for a patchOnly value use an event');
  if (stream) noEquivalent(where, 'make each entry of a stream an entity, and give the room bytesPerSecond');
}

/** A Schema value as our setters take it. */
function plainValue(type: SchemaType, value: unknown): unknown {
  if (value === undefined || value === null) return undefined;
  if (typeof type === 'function') {
    const members = schemaFieldsOf(type).map(({ name, type, optional }) => [
      name,
      plainValue(type, (value as Values)[name]) ?? (optional ? undefined : emptyValue(type)),
    ]);
    return Object.fromEntries(members);
  }
  if (typeof type === 'string') return value;
  const { array, map } = type;
  if (array) return Array.from(value as unknown[], (item) => plainValue(array, item));
  return map ? Array.from(value as Map<string, unknown>, ([key, entry]) => [key, plainValue(map, entry)]) : value;
}

/** Schema leaves a member with no default undefined, and a struct must have them all. */
function emptyValue(type: SchemaType): unknown {
  if (typeof type === 'function') return plainValue(type, {});
  return type === 'string' ? '' : type === 'boolean' ? false : 0;
}

function instanceOf(name: string, make: () => object): Values {
  try {
    return make() as Values;
  } catch (error) {
    const advice = `its constructor threw "${(error as Error)?.message}"; give \`defaults\` a function that makes one`;
    throw new DeclarationError('badOption', name, advice);
  }
}

/** An archetype with the fields of a @colyseus/schema class. By default it is reliable, and only the server writes it. */
export function fromSchema<
  const Name extends string,
  Instance extends object,
  const Options extends FromSchemaOptions = Record<never, never>,
>(
  name: Name,
  schema: new (...args: never) => Instance,
  options?: Options,
): Declared<'archetype', Name, Converted<Instance, Options>> {
  const { omit = [], maxTextBytes = 1024, maxEntries = 1024, defaults, fields: own = {}, ...rest } = options ?? {};
  if (!isSchemaClass(schema))
    throw new DeclarationError('badOption', String(name), 'give fromSchema() a name, then a Schema class with fields');
  demandDefined(options ?? {}, name);
  const make = defaults ?? (() => Reflect.construct(schema, []));
  const [first, second] = [instanceOf(name, make), instanceOf(name, make)];
  const converter = new Converter(maxTextBytes, maxEntries);
  const sent = new Map(schemaFieldsOf(schema).map((declared) => [declared.name, declared]));
  const unsent = Object.keys(first).filter((key) => !key.startsWith('~') && typeof first[key] !== 'function');
  const keys = new Set([...sent.keys(), ...unsent.filter((key) => first[key] !== undefined)]);
  for (const key of omit)
    if (!keys.has(key) && !(key in first))
      throw new DeclarationError('badOption', name, `there is no "${key}" to omit`);

  const fields: Record<string, FieldLike> = { ...own };
  for (const key of keys) {
    if (omit.includes(key) || Object.hasOwn(own, key)) continue;
    const where = `${name}.${key}`;
    const declared = sent.get(key);
    fields[key] = declared ? converter.field(declared, where, first[key]) : converter.unsentField(where, first[key]);
    if (JSON.stringify(first[key]) !== JSON.stringify(second[key]))
      noEquivalent(where, 'its default differs for each instance, so pass the value to world.create()');
  }
  const shape: ArchetypeOptions = { replicated: 'reliable', propagates: 'serverAuthoritative', ...rest, fields };
  return typed(archetype(name, typed(shape)));
}
