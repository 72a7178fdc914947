import { WireError } from '../wire/errors.ts';
import {
  type Codec,
  type CodecTrait,
  defineCodec,
  type Flat,
  type Frozen,
  isCodec,
  isPacked,
  loadValue,
  type Members,
  readValue,
  writeValue,
} from './codec.ts';
import { misfit, requireArgument } from './errors.ts';

type ValueOf<Of> = Of extends Codec<infer Value> ? Frozen<Value> : never;
export type StructValue<Fields> = Flat<
  { readonly [Key in keyof Fields as undefined extends ValueOf<Fields[Key]> ? never : Key]: ValueOf<Fields[Key]> } & {
    readonly [Key in keyof Fields as undefined extends ValueOf<Fields[Key]> ? Key : never]?: ValueOf<Fields[Key]>;
  }
>;

export const isIdentifier = (name: unknown): name is string =>
  typeof name === 'string' && /^[A-Za-z][A-Za-z0-9_]{0,63}$/.test(name) && !(name in Object.prototype);

export const byName = (a: { name: string }, b: { name: string }): number => (a.name < b.name ? -1 : +(a.name > b.name));

export function list<T, Trait extends CodecTrait>(
  of: Codec<T, Trait>,
  min: number,
  max: number,
): Codec<readonly Frozen<T>[], Trait> {
  requireArgument(isCodec(of), 'list', 'the element must be a codec');
  const counts = Number.isInteger(min) && Number.isInteger(max) && min >= 0 && min <= max && max >= 1 && max <= 255;
  requireArgument(counts, 'list', `the counts must keep to 0 ≤ min ≤ max ≤ 255, not ${min} and ${max}`);
  return defineCodec(['list', of.spec, min, max], {
    parts: [of],
    maxBytes: 2 + max * of.is.maxBytes,
    get initial() {
      return Object.freeze(new Array(min).fill(of.is.initial));
    },
    store(value, where, context) {
      if (!Array.isArray(value) || value.length < min || value.length > max) {
        misfit(where, `an array of ${min} to ${max}`, value);
      }
      return Object.freeze(Array.from(value, (item, i) => of.is.store(item, `${where}[${i}]`, context)));
    },
    load:
      of.is.load &&
      ((items, entityOf) => Object.freeze((items as unknown[]).map((item) => loadValue(of, item, entityOf)))),
    write(writer, items: unknown[], context) {
      writer.varUInt(items.length);
      for (const item of items) writeValue(writer, of, item, context);
    },
    read(reader, context) {
      const length = reader.count(max);
      if (length < min) throw new WireError(`a list has fewer than ${min} entries`);
      return Object.freeze(Array.from({ length }, () => readValue(reader, of, context)));
    },
  });
}

/** A struct that may have no members, as a message may. */
export function record<T>(fields: Record<string, Codec>): Codec<T, never> {
  const members = Object.entries(fields)
    .map(([name, codec]) => ({ name, codec }))
    .sort(byName);
  for (const { name, codec } of members) {
    requireArgument(isIdentifier(name) && isCodec(codec), 'struct', `"${name}" needs a plain name and a codec`);
  }
  const packed = members.filter(({ codec }) => isPacked(codec));
  const whole = members.filter(({ codec }) => !isPacked(codec));
  const build = (valueFor: (codec: Codec, name: string) => unknown): Members => {
    const built: Members = {};
    for (const { name, codec } of members) built[name] = valueFor(codec, name);
    return Object.freeze(built);
  };
  return defineCodec(['struct', members.map(({ name, codec }) => [name, codec.spec])], {
    parts: members.map(({ codec }) => codec),
    maxBytes: members.reduce((sum, { codec }) => sum + codec.is.maxBytes, 0),
    get initial() {
      return build((codec) => codec.is.initial);
    },
    store(value, where, context) {
      if (typeof value !== 'object' || value === null) misfit(where, 'an object', value);
      return build((codec, name) => codec.is.store((value as Members)[name], `${where}.${name}`, context));
    },
    load: members.some(({ codec }) => codec.is.load)
      ? (stored, entityOf) => build((codec, name) => loadValue(codec, (stored as Members)[name], entityOf))
      : undefined,
    write(writer, stored: Members, context) {
      for (const { name, codec } of packed) codec.is.write(writer, stored[name], context);
      writer.endPack();
      for (const { name, codec } of whole) codec.is.write(writer, stored[name], context);
    },
    read(reader, context) {
      const stored: Members = {};
      for (const { name, codec } of packed) stored[name] = codec.is.read(reader, context);
      reader.endPack();
      for (const { name, codec } of whole) stored[name] = codec.is.read(reader, context);
      return Object.freeze(stored);
    },
  });
}

export function struct<Fields extends Record<string, Codec>>(
  fields: Fields,
): Codec<StructValue<Fields>, Fields[keyof Fields]['~facts']> {
  requireArgument(Object.keys(fields ?? {}).length > 0, 'struct', 'give it at least one field');
  return record(fields);
}

function absentOr<T>(name: string, absent: null | undefined, of: Codec): Codec<T, never> {
  requireArgument(isCodec(of), name, 'the value must be a codec');
  return defineCodec([name, of.spec], {
    parts: [of],
    maxBytes: 1 + of.is.maxBytes,
    initial: absent,
    store: (value, where, context) => (value === absent ? absent : of.is.store(value, where, context)),
    load: of.is.load && ((stored, entityOf) => (stored === absent ? absent : loadValue(of, stored, entityOf))),
    write(writer, stored: unknown, context) {
      writer.u8(stored === absent ? 0 : 1);
      if (stored !== absent) writeValue(writer, of, stored, context);
    },
    read: (reader, context) => (reader.pick([false, true]) ? readValue(reader, of, context) : absent),
  });
}

export const optional = <T, Trait extends CodecTrait>(of: Codec<T, Trait>): Codec<Frozen<T> | undefined, Trait> =>
  absentOr('optional', undefined, of);
export const nullable = <T, Trait extends CodecTrait>(of: Codec<T, Trait>): Codec<Frozen<T> | null, Trait> =>
  absentOr('nullable', null, of);
