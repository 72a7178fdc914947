// Declaration mistakes that do not compile. test/behaviour/declaration-errors.test.ts has them throwing.
import {
  archetype,
  type Codec,
  catalog,
  codec,
  command,
  computed,
  dictionaryOf,
  event,
  field,
  listOf,
  local,
  mixin,
  Player,
  rpc,
} from 'shapewire';
import { z } from 'zod';

const sent = { replicated: 'reliable', propagates: 'both' } as const;
const Tag = mixin('Tag', { ...sent, fields: { tag: codec.u8 } });

// @ts-expect-error emptyMixin
mixin('M', { replicated: true });
// @ts-expect-error emptyMixin
mixin('M', { replicated: true, fields: {} });
// @ts-expect-error missingPropagation
mixin('M', { replicated: true, fields: { a: codec.u8 } });
// @ts-expect-error missingPropagation
archetype('A', { base: archetype('B', { replicated: true }), fields: { a: codec.u8 } });
// @ts-expect-error needlessPropagation
archetype('A', { ...sent });
// @ts-expect-error needlessPropagation
mixin('M', { propagates: 'both', fields: { a: codec.u8 } });

// @ts-expect-error localCollection
mixin('M', { fields: { a: listOf(codec.u8) } });
// @ts-expect-error localCollection
archetype('A', { replicated: false, fields: { a: dictionaryOf(codec.u8, codec.u8) } });
// @ts-expect-error localInterning
mixin('M', { fields: { a: codec.list(codec.interned(8), 0, 2) } });
// @ts-expect-error localQuantizing
mixin('M', { fields: { a: field(codec.f16).default(1) } });
// @ts-expect-error localQuantizing
mixin('M', { fields: { a: codec.struct({ b: codec.u8, c: codec.vector2(codec.unorm(8)) }) } });
// @ts-expect-error localProjection
mixin('M', { fields: { a: field(codec.u8).owner() } });

// @ts-expect-error misplacedOption
archetype('A', { extends: [Player] });
// @ts-expect-error misplacedOption
mixin('M', { ...sent, fields: { a: codec.u8 }, includes: [Tag] });
// @ts-expect-error misplacedOption
mixin('M', { extends: [Tag] });
// @ts-expect-error misplacedOption
archetype('A', { includes: [Player] });
// @ts-expect-error badOption
archetype('A', { replicated: true, statc: true });

// @ts-expect-error unsendable
mixin('M', { ...sent, fields: { a: local<number[]>() } });
// @ts-expect-error unsendable
mixin('M', { ...sent, fields: { a: new Map() } });
// @ts-expect-error unsendable
command('C', { fields: { a: listOf(codec.u8) } });
// @ts-expect-error noDefaultCodec
command('C', { fields: { a: z.date() } });
// @ts-expect-error noDefaultCodec
rpc('R', { reply: { a: z.bigint() } });
// @ts-expect-error projectionOnMessage
event('E', { fields: { a: field(codec.u8).owner() } });
// @ts-expect-error projectionOnMessage
event('E', { fields: { a: field(codec.u8).indexed() } });
// @ts-expect-error badOption
command('C', { fields: { a: codec.entityRef }, owns: 'b' });

// @ts-expect-error badFraction
field(codec.str(8)).fraction('max');
// @ts-expect-error codecMismatch
field(codec.bool).heading();
// @ts-expect-error codecMismatch
field(codec.str(8)).replicate(codec.u8);
// @ts-expect-error codecMismatch
field(codec.u8).check(z.string());
// @ts-expect-error badCodecArgument
codec.vector2(codec.str(8));
// @ts-expect-error badCodecArgument
codec.quant(0, 1, 12);
// @ts-expect-error badDefault
field(codec.u8).default('1');
// @ts-expect-error notAPosition
field(codec.f32).motion();
// @ts-expect-error notAPosition
mixin('M', { ...sent, fields: { a: field(codec.vec3(1, 16)).motion() } });
// @ts-expect-error badOption
field(codec.quat3).motion({ teleport: 9 });
// A spin places nothing, so it goes beside a position.
catalog({
  Rock: archetype('Rock', {
    ...sent,
    fields: {
      at: field(codec.pos3).motion(),
      roll: field(codec.quat3).motion({ tolerance: 0.5 }),
      yaw: field(codec.angle(8)).motion({ name: 'facing' }),
    },
  }),
});
// @ts-expect-error publicAndOwner
mixin('M', { ...sent, fields: { a: field(codec.u8).replicate().owner({ name: 'b' }) } });
// @ts-expect-error unsaturatedBigint
mixin('M', { ...sent, fields: { a: field(codec.u32).bigint() } });
// @ts-expect-error unsaturatedBigint
field(codec.u32).bigint().owner(codec.u32);

// These show once the catalog knows all of an archetype's mixins.
const Placed = mixin('Placed', { ...sent, fields: { at: field(codec.pos2).position() } });
const Twice = archetype('Twice', { ...sent, includes: [Placed], fields: { to: field(codec.pos2).motion() } });
// @ts-expect-error twoPositions
catalog({ Twice });
const Clash = archetype('Clash', { ...sent, includes: [Tag], fields: { tag: codec.u8 } });
// @ts-expect-error duplicateMember
catalog({ Clash });
const Reserved = mixin('Reserved', { extends: [Player], fields: { owner: codec.u8 } });
// @ts-expect-error duplicateMember
catalog({ Reserved });
const NoMax = archetype('NoMax', { ...sent, fields: { a: field(codec.u8).fraction('max') } });
// @ts-expect-error badFraction
catalog({ NoMax });
const TextMax = archetype('TextMax', { ...sent, fields: { a: field(codec.u8).fraction('max'), max: codec.str(8) } });
// @ts-expect-error badFraction
catalog({ TextMax });
const NoInput = archetype('NoInput', { ...sent, fields: { a: computed(codec.bool, ['b'], () => true) } });
// @ts-expect-error badInput
catalog({ NoInput });
const Drift = archetype('Drift', {
  ...sent,
  fields: { a: field(codec.pos2).motion({ velocityFrom: 'b' }), b: codec.u8 },
});
// @ts-expect-error badInput
catalog({ Drift });

// Their nearest right forms do compile.
declare const anyCodec: Codec<number>;
declare const flag: boolean;
const Max = mixin('Max', { ...sent, extends: [NoMax], fields: { max: codec.u8 } });
const Fine = archetype('Fine', {
  ...sent,
  includes: [Tag, [Placed, 'home']],
  fields: {
    wealth: field(codec.u32).bigint().notSent(),
    debt: field(codec.u32).bigint().owner(codec.u32.saturate()),
    health: field(codec.u8).fraction('tag', { name: 'hp' }).owner(),
    list: field(listOf(codec.u16)).replicate(codec.u8).check(z.number().max(9)),
    aim: field(codec.vec2(1, 8)).check(z.object({ x: z.number(), y: z.number() })),
  },
});
const Again = mixin('Again', { extends: [Fine], fields: { a: anyCodec, b: codec.vector3(codec.f32) } });
const Derived = archetype('Derived', { base: Fine, includes: [Tag] });
const Either = archetype('Either', { replicated: flag, propagates: 'both', fields: { a: codec.u8 } });
const generated: Record<string, Codec> = {};
const Generated = archetype('Generated', { ...sent, fields: generated });
catalog({ Max, Again, Derived, Either, Generated });
