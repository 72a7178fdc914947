// The values that a field can hold, as the server keeps them: exact, and never rounded by their codec.
import type { Codec, CodecSpec } from '../../codec/codec.ts';
import { codecFromSpec } from '../../codec/index.ts';
import { variantsOf } from '../../codec/union.ts';
import { membersOfStruct } from '../../shape/pairing.ts';
import { encodeUtf8 } from '../../wire/utf8.ts';

export type Domain =
  | { readonly of: 'numbers'; readonly low: number; readonly high: number; readonly whole: boolean }
  | { readonly of: 'choices'; readonly choices: readonly unknown[] }
  | { readonly of: 'texts' | 'bytes'; readonly min: number; readonly max: number; readonly cuts?: boolean }
  | { readonly of: 'lists'; readonly entry: Domain; readonly min: number; readonly max: number }
  | { readonly of: 'dictionaries'; readonly key: Domain; readonly entry: Domain; readonly max: number }
  | { readonly of: 'objects'; readonly members: ReadonlyMap<string, Domain> }
  | { readonly of: 'unions'; readonly tag: string; readonly variants: ReadonlyMap<string, Domain> }
  | { readonly of: 'optional' | 'nullable'; readonly entry: Domain }
  | { readonly of: 'entities'; readonly shape: string | undefined }
  | { readonly of: 'bigints' | 'ticks' }
  /** A codec that is known here only by its text. */
  | { readonly of: 'other'; readonly text: string };

const ANY_NUMBER: Domain = { of: 'numbers', low: -Infinity, high: Infinity, whole: false };
const ANY_INTEGER: Domain = { ...ANY_NUMBER, whole: true };

function numbersOf({ is: { lane, saturating } }: Codec): Domain {
  if (typeof lane !== 'object' || lane.form !== 'integer') return ANY_NUMBER;
  return saturating ? ANY_INTEGER : { of: 'numbers', low: lane.low, high: lane.high, whole: true };
}

const objectsOf = (struct: CodecSpec): Domain => ({
  of: 'objects',
  members: new Map(membersOfStruct(struct).map((each) => [each.name, domainOf(each.codec)])),
});

export function domainOf(spec: CodecSpec): Domain {
  const codec = codecFromSpec(spec, 1);
  const { kind, is } = codec;
  const [, first, min, max] = spec as [string, never, number, number];
  if (is.choices) return { of: 'choices', choices: is.choices };
  if (is.axes) {
    const axis = Array.isArray(first) ? domainOf(first) : ANY_NUMBER;
    return { of: 'objects', members: new Map(is.axes.map((name) => [name, axis])) };
  }
  if (is.lane) return numbersOf(codec);
  switch (kind) {
    case 'str':
    case 'interned':
      return { of: 'texts', min: 0, max: is.saturating ? first[1] : first, cuts: is.saturating };
    case 'blob':
    case 'bytes':
      return { of: 'bytes', min: kind === 'blob' ? 0 : first, max: first };
    case 'list':
      return { of: 'lists', entry: domainOf(first), min, max };
    case 'struct':
      return objectsOf(spec);
    case 'union': {
      const variants = new Map([...variantsOf(spec)].map(([name, struct]) => [name, objectsOf(struct)]));
      return { of: 'unions', tag: first, variants };
    }
    case 'optional':
    case 'nullable':
      return { of: kind, entry: domainOf(first) };
    case 'entityRef':
      return { of: 'entities', shape: first };
    default:
      return kind === 'tickLo' ? { of: 'ticks' } : { of: 'other', text: String(codec) };
  }
}

/** Whether every value of `a` is one of `b`. `isShape` says whether an entity that had one shape has the other. */
export function isWithin(a: Domain, b: Domain, isShape: (before: string, now: string) => boolean): boolean {
  const within = (inner: Domain, outer: Domain): boolean => isWithin(inner, outer, isShape);
  switch (b.of) {
    case 'optional':
    case 'nullable':
      return within(a.of === b.of ? a.entry : a, b.entry);
    case 'numbers':
      if (a.of === 'ticks') return within(ANY_INTEGER, b);
      return a.of === b.of && a.low >= b.low && a.high <= b.high && (a.whole || !b.whole);
    case 'bigints':
      return a.of === b.of || within(a, ANY_INTEGER);
    case 'choices':
      return a.of === b.of && a.choices.every((choice) => b.choices.includes(choice));
    case 'texts':
    case 'bytes':
      if (a.of === 'choices' && b.of === 'texts')
        return a.choices.every(
          (choice) => typeof choice === 'string' && (b.cuts || encodeUtf8(choice).length <= b.max),
        );
      return a.of === b.of && a.min >= b.min && (a.max <= b.max || b.cuts === true);
    case 'lists':
      return a.of === b.of && a.min >= b.min && a.max <= b.max && within(a.entry, b.entry);
    case 'dictionaries':
      return a.of === b.of && a.max <= b.max && within(a.key, b.key) && within(a.entry, b.entry);
    case 'objects':
      return (
        a.of === b.of &&
        [...a.members.keys()].every((name) => b.members.has(name)) &&
        [...b.members].every(([name, member]) => {
          const before = a.members.get(name);
          return before ? within(before, member) : member.of === 'optional';
        })
      );
    case 'unions':
      return (
        a.of === b.of &&
        a.tag === b.tag &&
        [...a.variants].every(
          ([name, before]) => b.variants.has(name) && within(before, b.variants.get(name) as Domain),
        )
      );
    case 'entities':
      return a.of === b.of && (!b.shape || (!!a.shape && isShape(a.shape, b.shape)));
    case 'ticks':
      return a.of === b.of;
    case 'other':
      return a.of === b.of && a.text === b.text;
  }
}
