import { ArraySchema, MapSchema, Schema, SetSchema, schema, t } from '@colyseus/schema';
import { catalog, codec, field, fromSchema, Player, partOf } from 'shapewire';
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

class CardState extends Schema {
  rank = 0;
}
class HandState extends Schema {
  score = 0;
  cards = new ArraySchema<CardState>();
}
class SeatState extends Schema {
  owner = '';
  hand = new HandState();
  tags = new SetSchema<string>();
  // biome-ignore lint/suspicious/noExplicitAny: as games write it
  node: any = null;
  timers = new Map<string, number>();
  _room = {};

  constructor(name: string) {
    super();
    this.owner = name;
  }
}
class TableState extends Schema {
  seats = new MapSchema<SeatState>();
  top = new CardState();
}
class TreeState extends Schema {
  size = 0;
  branches = new ArraySchema<TreeState>();
}
class AccountState extends Schema {
  sessionId = '';
  hand = new HandState();
}

const Card = fromSchema('Card', CardState);
export const Table = fromSchema('Table', TableState, { parts: { top: Card } });
export const Tree = fromSchema('Tree', TreeState);
const Account = fromSchema('Account', AccountState, { extends: [Player] });
export const nested = catalog({ Table, Tree, Account });
declare const casino: World<typeof nested>;
declare const guest: ClientRoom<typeof nested>;

const Seat = partOf(Table, 'seats');
const table = casino.create(Table, { seats: [['a', { hand: { cards: [{ rank: 1 }] } }]], top: { rank: 2 } });
table.seats.set('b', casino.create(Seat, new SeatState('b')));
table.top = casino.create(Card);
const seat = casino.create(Seat, { owner_: 'c', hand: casino.create(partOf(Seat, 'hand')) });
seat.hand?.cards.add({ rank: 3 });
seat.tags.add('new');
seat.node = 1;
seat.timers.clear();
table.seats.get('a')?.hand?.score satisfies number | undefined;
casino.create(Tree, { branches: [{ size: 1 }] }).branches.add(casino.create(partOf(Tree, 'branches')));
guest.player.hand?.cards.get(0)?.rank satisfies number | undefined;
guest.world.query(Seat).first()?.owner_ satisfies string | undefined;
// @ts-expect-error an entity, from world.create
table.seats.set('c', { owner_: 'c' });
// @ts-expect-error a number
casino.create(Seat, { hand: { score: 'high' } });
// @ts-expect-error it holds no parts
partOf(Seat, 'tags');
// @ts-expect-error no state
seat._room;
// @ts-expect-error on the server alone
guest.world.query(Seat).first()?.timers;
