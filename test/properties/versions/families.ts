// Families of codecs that may stand in for each other, with values that every member carries exactly.
import { codec as c } from 'shapewire';

export const dice = (random: () => number) => {
  const below = (count: number) => Math.floor(random() * count);
  return {
    below,
    chance: (share: number) => random() < share,
    pick: <Item>(items: readonly Item[]) => items[below(items.length)],
  };
};
export type Dice = ReturnType<typeof dice>;

/** One end's choice within a family. `view` turns a value of the family into what that end has of it. */
export interface Variant {
  codec;
  view(value, sender: Variant): unknown;
  zero: unknown;
  members?: Record<string, Variant>;
  inner?: Variant;
}

export interface Family {
  kind: string;
  /** With `whole`, a struct has all of its members. */
  variant(dice: Dice, whole: boolean): Variant;
  value(dice: Dice): unknown;
}

const leaf = (kind: string, codecs, zero, value): Family => ({
  kind,
  value,
  variant(d) {
    const codec = d.pick(codecs);
    return { codec, view: (given) => given, zero: typeof zero === 'function' ? zero(codec) : zero };
  },
});

const NUMBERS = [c.u8, c.u16, c.i32, c.varUInt, c.bits(5), c.u8.saturate(), c.f32, c.f64, c.f16, c.quant(0, 64, 16)];
const ENUMS = [c.enum(['a', 'b']), c.enum(['b', 'x', 'a']), c.enum(['y', 'z', 'w', 'a', 'b'], 7)];
const VECTORS = [c.vec2(0.5, 8), c.vec2(0.25, 16), c.vector2(c.f32), c.vector2(c.u8), c.pos2];

export const KEYS = [
  leaf('number', [c.u8, c.u16, c.varInt], 0, (d) => d.below(30)),
  leaf('text', [c.str(4), c.str(40), c.interned(8)], '', (d) => d.pick(['', 'é', 'ab'])),
  leaf(
    'enum',
    ENUMS,
    ({ spec }) => spec[1][0],
    (d) => d.pick(['a', 'b']),
  ),
];

export const LEAVES = [
  ...KEYS,
  leaf('number', NUMBERS, 0, (d) => d.below(30)),
  leaf('bool', [c.bool], false, (d) => d.chance(0.5)),
  leaf('vector', VECTORS, { x: 0, y: 0 }, (d) => ({ x: d.below(30), y: d.below(30) })),
  leaf('bytes', [c.blob(2), c.blob(9)], new Uint8Array(), (d) => new Uint8Array([d.below(256)])),
];

function structOf(members: Record<string, Family>): Family {
  const mapped = (from, map) => Object.fromEntries(Object.entries(from).map(([name, each]) => [name, map(each, name)]));
  return {
    kind: 'struct',
    value: (d) => mapped(members, (family) => family.value(d)),
    variant(d, whole) {
      const kept = Object.entries(members).filter((_, index) => whole || index === 0 || d.chance(0.6));
      const own = mapped(Object.fromEntries(kept), (family) => family.variant(d, whole));
      return {
        codec: c.struct(mapped(own, ({ codec }) => codec)),
        members: own,
        zero: mapped(own, ({ zero }) => zero),
        view: (value, { members: sent }) =>
          mapped(own, (member, name) => (sent[name] ? member.view(value[name], sent[name]) : member.zero)),
      };
    },
  };
}

/** Each end has the variants in an order of its own, and may have one more that no value is. */
function unionOf(structs: Record<string, Family>): Family {
  return {
    kind: 'union',
    value(d) {
      const is = d.pick(Object.keys(structs));
      return { is, ...(structs[is].value(d) as object) };
    },
    variant(d, whole) {
      const own = Object.entries(structs).map(([name, family]) => [name, family.variant(d, whole)] as const);
      if (d.chance(0.5)) own.reverse();
      const members = Object.fromEntries(own);
      const codecsOf = (struct: Variant) =>
        Object.fromEntries(Object.entries(struct.members).map(([name, { codec }]) => [name, codec]));
      const variants = Object.fromEntries(own.map(([name, struct]) => [name, codecsOf(struct)]));
      return {
        codec: c.union('is', d.chance(0.5) ? variants : { ...variants, spare: {} }),
        members,
        zero: { is: own[0][0], ...(own[0][1].zero as object) },
        view: (value, sender) => ({
          is: value.is,
          ...(members[value.is].view(value, sender.members[value.is]) as object),
        }),
      };
    },
  };
}

const wrapped = (kind: string, of: Family, wrap, zero, value, view): Family => ({
  kind,
  value,
  variant(d, whole) {
    const inner = of.variant(d, whole);
    return {
      inner,
      zero,
      codec: wrap(inner.codec, d),
      view: (given, sender) => view(given, (each) => inner.view(each, sender.inner)),
    };
  },
});

export function familyOf(d: Dice, depth = 0): Family {
  const roll = depth < 2 ? d.below(8) : 7;
  if (roll > 3) return d.pick(LEAVES);
  const of = familyOf(d, depth + 1);
  if (roll === 0) return structOf({ m: of, a: familyOf(d, depth + 1), z: familyOf(d, depth + 1) });
  if (roll === 3) return unionOf({ one: structOf({ m: of, a: d.pick(LEAVES) }), two: structOf({ m: d.pick(LEAVES) }) });
  if (roll === 1) {
    const items = (each) => Array.from({ length: each.below(3) }, () => of.value(each));
    return wrapped(
      'list',
      of,
      (inner, each) => c.list(inner, 0, 2 + each.below(3)),
      [],
      items,
      (all, view) => all.map(view),
    );
  }
  const orNull = (each) => (each.chance(0.3) ? null : of.value(each));
  return wrapped('nullable', of, c.nullable, null, orNull, (given, view) => (given === null ? null : view(given)));
}
