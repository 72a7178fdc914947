import { type Codec, type CodecSpec, defineCodec, type Flat, isCodec, loadValue, type Members } from './codec.ts';
import { isIdentifier, record, type StructValue } from './composites.ts';
import { misfit, requireArgument } from './errors.ts';

type Variants = Record<string, Record<string, Codec>>;
type UnionValue<Tag extends string, Of> = {
  [Name in keyof Of]: Flat<{ readonly [Key in Tag]: `${Name & (string | number)}` } & StructValue<Of[Name]>>;
}[keyof Of];
type TraitsOf<Of extends Variants> = { [Name in keyof Of]: Of[Name][keyof Of[Name]]['~facts'] }[keyof Of];

/** Each variant's name, and its members as a struct that may be empty. */
export const variantsOf = (spec: CodecSpec): Map<string, CodecSpec> => new Map(spec[2] as [string, CodecSpec][]);

/** The struct of the variant that a value's tag names, if any. */
export const variantFor = ({ spec, is }: Codec, value: Members): Codec | undefined =>
  is.parts?.[(spec[2] as [string, CodecSpec][]).findIndex(([name]) => name === value[spec[1] as string])];

export function unionOf<T>(tag: string, structs: ReadonlyMap<string, Codec>): Codec<T, never> {
  const [names, parts] = [[...structs.keys()], [...structs.values()]];
  const codes = new Map<unknown, number>(names.map((name, code) => [name, code]));
  const isTaken = parts.some(({ spec }) => (spec[1] as string[][]).some(([name]) => name === tag));
  const holds = isIdentifier(tag) && !isTaken && names.length > 0 && names.every((name) => typeof name === 'string');
  requireArgument(holds, 'union', 'give a tag that no variant has as a member, and at least one variant');
  const codeOf = (value: unknown): number => codes.get((value as Members)[tag]) as number;
  const tagged = (code: number, members: unknown): Members =>
    Object.freeze({ [tag]: names[code], ...(members as Members) });
  return defineCodec(['union', tag, names.map((name, code) => [name, parts[code].spec])], {
    parts,
    maxBytes: parts.reduce((most, { is }) => Math.max(most, is.maxBytes), 0) + (names.length > 128 ? 4 : 1),
    get initial() {
      return tagged(0, parts[0].is.initial);
    },
    store(value, where, context) {
      if (typeof value !== 'object' || value === null) misfit(where, 'an object', value);
      const code = codeOf(value) ?? misfit(`${where}.${tag}`, `one of ${names.join(', ')}`, (value as Members)[tag]);
      return tagged(code, parts[code].is.store(value, where, context));
    },
    load: parts.some(({ is }) => is.load)
      ? (stored, entityOf) => tagged(codeOf(stored), loadValue(parts[codeOf(stored)], stored, entityOf))
      : undefined,
    write(writer, stored, context) {
      const code = codeOf(stored);
      parts[code].is.write(writer.varUInt(code), stored, context);
    },
    read(reader, context) {
      const code = codes.get(reader.pick(names)) as number;
      return tagged(code, parts[code].is.read(reader, context));
    },
  });
}

/** One of several structs. The member named `tag` holds the name of the one that it is. */
export function union<const Tag extends string, Of extends Variants>(
  tag: Tag,
  variants: Of,
): Codec<UnionValue<Tag, Of>, TraitsOf<Of>> {
  const structs = Object.entries(variants ?? {}).map(([name, members]) => {
    const holds = members && !isCodec(members) && !Array.isArray(variants);
    requireArgument(holds, 'union', `write the variant "${name}" as name: { member: codec }`);
    return [name, record(members)] as const;
  });
  return unionOf(tag, new Map(structs));
}
