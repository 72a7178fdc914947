import { type Codec, type Members, NO_ROOM } from '../codec/codec.ts';
import { isIdentifier } from '../codec/composites.ts';
import { codec } from '../codec/index.ts';
import { type CodecOrField, dictionaryOf, Field, type FieldDefinition, field, listOf } from '../shape/field.ts';
import { HANDLE_MEMBERS, PLAYER_MEMBERS } from '../shape/members.ts';
import type { Origin } from '../shape/origin.ts';
import { type Archetype, archetype, Player, type ShapeOptions } from '../shape/shapes.ts';
import { BAD_NAME, Codecs, emptyOf } from './codecs.ts';
import { type Maker, makerOf, withoutTimers } from './instances.ts';
import { fieldsOfAll, isFlat, refusingExtras } from './members.ts';
import { classOf, contentsOf, familyOf, isSchemaClass, type SchemaClass, type SchemaField } from './metadata.ts';
import { Problems } from './problems.ts';
import type { FromSchemaOptions } from './types.ts';

/** What the game said of one class. A part that it did not convert itself has none of it. */
type Choices = Pick<FromSchemaOptions, 'fields' | 'omit' | 'parts' | 'defaults' | 'extends'>;

/** The types in Schema of the fields that the built-in `Player` has. */
const BUILT_IN: Record<string, string | undefined> = { sessionId: 'string', connected: 'boolean' };

const PRIMITIVES = ['number', 'string', 'boolean'];

/** Turns one class into fields, and the classes in it that cannot be structs into archetypes. */
export class Conversion {
  readonly problems = new Problems();
  /** Whether some field holds entities. */
  hasParts = false;
  private readonly codecs: Codecs;
  private readonly maxEntries: number;
  private readonly shared: ShapeOptions;
  /** One archetype for each class, so that two fields can hold the same entity. It is made after its fields. */
  private readonly parts = new Map<SchemaClass, { readonly name: string; get(): Archetype }>();

  /** `shared` are the options that parts take from the shape that holds them. */
  constructor(shared: ShapeOptions, maxTextBytes: number, maxEntries: number) {
    this.codecs = new Codecs(maxTextBytes, this.problems);
    this.maxEntries = maxEntries;
    this.shared = shared;
  }

  /** Fields that hold this class will hold this archetype. */
  declarePart(schema: SchemaClass, name: string, get: () => Archetype): void {
    this.parts.set(schema, { name, get });
  }

  /** The first of `classes` is the base of the others, and gives the defaults. */
  fieldsOf(
    name: string,
    classes: readonly SchemaClass[],
    choices: Choices,
    where = name,
  ): Record<string, CodecOrField> {
    const { omit = [], fields: own = {}, parts = {} } = choices;
    const maker = this.makerOf(classes[0], choices.defaults, where);
    const sample = withoutTimers(maker.make);
    const sent = new Map(fieldsOfAll(classes, where, this.problems).map((declared) => [declared.name, declared]));
    const unsent = unsentOf([...classes.slice(1).map(sampleOf), sample]);
    const keys = new Set([...sent.keys(), ...Object.keys(unsent)]);
    for (const key of omit)
      if (!keys.has(key) && !(key in sample) && !(key in classes[0].prototype))
        this.problems.add(`${where}.${key}`, `there is no "${key}" to omit`, 'badOption');
    for (const [key, part] of Object.entries(parts)) {
      const { item } = contentsOf(sent.get(key)?.type ?? '');
      if (typeof item !== 'function' || part?.kind !== 'archetype' || !part.delivery)
        this.problems.add(
          `${where}.${key}`,
          '`parts` gives a replicated archetype to a field that holds instances',
          'badOption',
        );
    }

    const isOfPlayer = choices.extends?.includes(Player) ?? false;
    const taken: readonly string[] = [...HANDLE_MEMBERS, ...(isOfPlayer ? PLAYER_MEMBERS : [])];
    /** By the class's name for it, each field's own. */
    const names = new Map<string, string>();
    const origin = originOf(maker, names, new Set([...keys, ...omit]), name);
    const fields: Record<string, CodecOrField> = { ...own };
    for (const key of keys) {
      const declared = sent.get(key);
      const fieldName = taken.includes(key) ? `${key}_` : key;
      const path = `${where}.${key}`;
      if (omit.includes(key) || (isOfPlayer && BUILT_IN[key] === (declared?.type ?? typeof unsent[key]))) continue;
      names.set(key, fieldName);
      if (Object.hasOwn(own, fieldName)) continue;
      if (!isIdentifier(fieldName)) this.problems.add(path, BAD_NAME);
      else if (fieldName !== key && keys.has(fieldName))
        this.problems.add(path, `a handle has "${key}", and the class "${fieldName}"`);
      else if (isOfPlayer && BUILT_IN[key])
        this.problems.add(path, `the built-in Player has a ${BUILT_IN[key]} of this name`);
      const definition = declared
        ? this.sentField(declared, parts[key], `${name}_${key}`, path)
        : this.unsentField(unsent[key]);
      if (definition) fields[fieldName] = this.started(definition, { origin, key }, sample[key], maker, path);
    }
    return fields;
  }

  private makerOf(schema: SchemaClass, defaults: Choices['defaults'], where: string): Maker {
    const refuse = (what: string): undefined =>
      this.problems.add(
        where,
        `its constructor ${what}; give \`defaults\` a function that returns first values`,
        'badOption',
      );
    try {
      return withoutTimers(
        () => makerOf(schema, defaults),
        () => refuse('starts a timer, which each entity would leave running'),
      );
    } catch (error) {
      refuse(`threw "${(error as Error)?.message}"`);
      return { make: () => ({}), lacksArguments: false };
    }
  }

  private sentField(
    declared: SchemaField,
    chosen: Archetype | undefined,
    partName: string,
    where: string,
  ): FieldDefinition | undefined {
    this.codecs.checkModifiers(declared, where);
    const { container, item } = contentsOf(declared.type);
    const part = chosen?.name ? { name: chosen.name, get: () => chosen } : this.partFor(item, partName, where);
    const of = part
      ? codec.ref(part.name)
      : container
        ? this.codecs.of(item, where)
        : this.codecs.ofField(declared, where);
    if (container && declared.optional)
      this.problems.add(where, 'a collection is always there, so it cannot be optional');
    if (!of) return undefined;
    this.hasParts ||= part !== undefined;
    const plain = container ? this.collection(container, of) : single(of);
    // Schema tells instances apart by identity, which a struct does not have.
    const unique = container === 'set' && of.kind !== 'struct';
    return {
      ...(declared.fullStateOnly ? plain.onEnter() : plain).definition,
      ...(container ? { unique } : { empty: emptyOf(of) }),
      part: part?.get,
    };
  }

  private collection(container: string, of: Codec): Field {
    return container === 'map' ? dictionaryOf(this.codecs.text, of, this.maxEntries) : listOf(of, this.maxEntries);
  }

  /** A property that Schema does not send is still there for the server's code. */
  private unsentField(first: unknown): FieldDefinition {
    const of = PRIMITIVES.includes(typeof first) && this.codecs.of(typeof first, '');
    return of ? { kind: 'stored', codec: of, notSent: true, empty: emptyOf(of) } : { kind: 'local', notSent: true };
  }

  private partFor(item: unknown, name: string, where: string): { name: string; get(): Archetype } | undefined {
    if (!isSchemaClass(item) || isFlat(item)) return undefined;
    if (!this.parts.has(item)) {
      let made: Archetype;
      this.declarePart(item, isIdentifier(name) ? name : 'Part', () => made);
      if (!isIdentifier(name)) this.problems.add(where, `its archetype would be ${name}, and ${BAD_NAME}`);
      const fields = this.fieldsOf(name, familyOf(item), {}, where);
      if (this.problems.count === 0) made = archetype(name, { ...this.shared, fields } as never);
    }
    return this.parts.get(item);
  }

  /** Each entity on the server gets values of its own from `from`. `initial` serves clients, and is checked now. */
  private started(
    definition: FieldDefinition,
    from: FieldDefinition['from'],
    first: unknown,
    maker: Maker,
    where: string,
  ): Field {
    const { codec: of, collection, part } = definition;
    if (!of || part || first === undefined || first === null) return new Field({ ...definition, from });
    const stored = (value: unknown): unknown => of.is.store(value, 'it', NO_ROOM);
    try {
      const entries = collection && [...(first as Iterable<[string, unknown]>)];
      const initial = entries?.map((entry) => (collection?.key ? [entry[0], stored(entry[1])] : stored(entry)));
      return new Field({ ...definition, from, initial: initial ?? stored(first) });
    } catch (error) {
      if (!maker.lacksArguments) this.problems.add(where, `its default does not fit: ${(error as Error).message}`);
      return new Field(definition);
    }
  }
}

/** Schema sends every change, where a float here would wait for a large one. */
const single = (of: Codec): Field => (of === codec.f32 || of === codec.f64 ? field(of).threshold(0) : field(of));

/** For the names of a subclass's unsent properties, which are not worth an error. */
function sampleOf(schema: SchemaClass): Members {
  try {
    return withoutTimers(() => makerOf(schema).make());
  } catch {
    return {};
  }
}

/** A name that cannot be a field's, such as `_room`, marks what is no state. */
function unsentOf(samples: readonly Members[]): Members {
  const entries = samples.flatMap(Object.entries);
  return Object.fromEntries(entries.filter(([key, value]) => isIdentifier(key) && typeof value !== 'function'));
}

function originOf(
  { make }: Maker,
  names: ReadonlyMap<string, string>,
  known: ReadonlySet<string>,
  shape: string,
): Origin {
  const refuseExtras = refusingExtras(known);
  return {
    make,
    read(given) {
      if (!classOf(given)) return given;
      refuseExtras(given, shape);
      return Object.fromEntries([...names].map(([key, name]) => [name, given[key]]));
    },
  };
}
