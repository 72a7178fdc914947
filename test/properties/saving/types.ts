import { codec, MainCharacter, Player } from 'shapewire';
import type { Dice } from '../../soak/dice.ts';
import { codecSamples } from '../../support/codec-samples.ts';

/** Gives a reference to some entity, of this archetype if there is one, or null. It knows the room's tick too. */
export type Refer = ((archetype?: string) => unknown) & { readonly tick?: number };

/** A codec, values for it, and another codec that holds all of them. */
export interface Type {
  readonly codec;
  readonly wider;
  draw(refer: Refer): unknown;
  readonly isIndexable?: boolean;
}

const ODD_NUMBERS = [Number.NaN, -0, 0, Infinity, -Infinity, Number.MIN_VALUE, Number.MAX_VALUE, 0.1 + 0.2];
const ODD_TEXTS = ['$entity', '"\\\n\0', '__proto__', '\u2028', 'null'];
const ROUNDING = /^(quant|unorm|snorm|angle|vec\d|pos\d|quat3|tickLo|f16)/;
const FRACTIONAL = /^(f\d\d|quant|unorm|snorm|angle|vec\d|vector3|pos\d|quat3)/;
const INTEGERS = /^(bits|[ui]\d+|var|saturated)/;
/** These are composed here, of anything. */
const COMPOSITES = ['list', 'struct', 'union', 'optional', 'nullable', 'entityRef', 'ref'];

const mapValues = (object: object, to) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, to(value)]));

export function typesFrom(dice: Dice, random: () => number) {
  const samples = codecSamples(random);
  const odd = (value: number) => (dice.chance(0.3) ? dice.pick(ODD_NUMBERS) : value);

  function leaf(name: string): Type {
    const [of, sample] = samples[name];
    const isVector = /^(vec|pos|quat)/.test(name);
    const isText = name === 'str' || name === 'interned';
    let draw = sample;
    if (FRACTIONAL.test(name)) draw = () => (isVector ? mapValues(sample(), odd) : odd(sample()));
    if (isText) draw = () => (dice.chance(0.3) ? dice.pick(ODD_TEXTS) : sample());
    if (name === 'tickLo') draw = ({ tick = 0 }: Refer) => dice.below(tick + 1);
    let wider = codec.nullable(of);
    if (name === 'enum') wider = codec.enum(['z', 'c', 'a', 'b']);
    else if (isText) wider = codec.str(40);
    else if (name === 'blob' || name === 'bytes') wider = codec.blob(9);
    else if (isVector) wider = codec.struct(mapValues(sample(), () => codec.f64));
    else if (FRACTIONAL.test(name) || INTEGERS.test(name)) wider = codec.f64;
    return { codec: of, wider, draw, isIndexable: isText || name === 'enum' || INTEGERS.test(name) };
  }

  function reference(): Type {
    const shape = dice.pick([undefined, undefined, Player, MainCharacter]);
    const draw = (refer: Refer) => refer(shape?.name);
    return { codec: shape ? codec.ref(shape) : codec.entityRef, wider: codec.entityRef, draw, isIndexable: true };
  }

  function composite(part: () => Type): Type {
    const inner = part();
    const kind = dice.pick(['list', 'struct', 'union', 'optional', 'nullable']);
    if (kind === 'list') {
      const draw = (refer: Refer) => Array.from({ length: dice.below(3) }, () => inner.draw(refer));
      return { codec: codec.list(inner.codec, 0, 2), wider: codec.list(inner.wider, 0, 3), draw };
    }
    if (kind === 'struct') {
      const members = { b: inner, a: part() };
      const [narrow, wider] = ['codec', 'wider'].map((key) => codec.struct(mapValues(members, (type) => type[key])));
      return { codec: narrow, wider, draw: (refer) => mapValues(members, (type) => type.draw(refer)) };
    }
    if (kind === 'union') {
      const other = part();
      const variants = (key: string) => ({ one: { a: inner[key] }, none: {}, two: { a: other[key] } });
      const draw = (refer: Refer) => {
        const is = dice.pick(['one', 'two', 'none']);
        return is === 'none' ? { is } : { is, a: (is === 'one' ? inner : other).draw(refer) };
      };
      const wider = codec.union('is', { added: { b: codec.u8 }, ...variants('wider') });
      return { codec: codec.union('is', variants('codec')), wider, draw };
    }
    const none = kind === 'optional' ? undefined : null;
    const draw = (refer: Refer) => (dice.chance(0.4) ? none : inner.draw(refer));
    return { codec: codec[kind](inner.codec), wider: codec[kind](inner.wider), draw };
  }

  /** A local shape takes no codec that rounds or interns. */
  function any(isLocal: boolean, depth = 0): Type {
    if (depth < 3 && dice.chance(0.3)) return composite(() => any(isLocal, depth + 1));
    if (dice.chance(0.2)) return reference();
    const isAllowed = (name: string) => !(isLocal && (ROUNDING.test(name) || name === 'interned'));
    return leaf(dice.pick(Object.keys(samples).filter((name) => !COMPOSITES.includes(name) && isAllowed(name))));
  }

  const bigint = (): Type => ({
    codec: codec.u32.saturate(),
    wider: codec.varInt.saturate(),
    draw: () => dice.pick([0n, -1n, 2n ** 53n + 1n, -(7n ** 40n), BigInt(dice.below(1000))]),
  });

  return { any, bigint, key: () => leaf(dice.pick(['bool', 'enum', 'i16', 'varUInt', 'str', 'interned'])) };
}
