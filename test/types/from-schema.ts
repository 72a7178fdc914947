import { ArraySchema, Schema, schema, t } from '@colyseus/schema';
import { catalog, codec, field, fromSchema } from 'shapewire';
import type { ClientRoom } from 'shapewire/client';
import type { World } from 'shapewire/server';

const Point = schema({ x: t.int16(), y: t.int16() });
const HeroState = schema({
  level: t.uint8(),
  title: t.string().optional(),
  at: Point,
  path: t.array(Point),
  scores: t.map('uint8'),
  gold: t.uint16().view(),
  tags: t.set('string'),
  greet(): string {
    return 'hello';
  },
});

class OrcState extends Schema {
  angry = false;
  shouts = new ArraySchema<string>();
}

const Hero = fromSchema('Hero', HeroState, { fields: { gold: field(codec.u16).owner() }, omit: ['tags'] });
const Orc = fromSchema('Orc', OrcState, { propagates: 'ownershipBased' });
const game = catalog({ Hero, Orc });

declare const world: World<typeof game>;
declare const room: ClientRoom<typeof game>;

const hero = world.create(Hero, { level: 2, at: { x: 1, y: 2 } });
hero.level++;
hero.title = undefined;
hero.path.add({ x: hero.at.x, y: hero.scores.get('first') ?? 0 });
world.create(Orc, { angry: true }).shouts.add('hi');
// @ts-expect-error a number
hero.level = 'high';
// @ts-expect-error a struct is assigned whole
hero.at.x = 3;
// @ts-expect-error omitted
hero.tags;
// @ts-expect-error methods are not carried over
hero.greet;
// @ts-expect-error nor is anything of Schema's own
hero.assign;

for (const seen of room.world.query(Hero)) {
  seen.level satisfies number;
  // @ts-expect-error only the owner has it
  seen.gold satisfies number;
  // @ts-expect-error only the server writes it
  seen.level = 3;
}
