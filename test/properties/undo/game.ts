// A game with every kind of state that a handler can change, and all that can be read of it.
import {
  archetype,
  catalog,
  codec,
  command,
  computed,
  dictionaryOf,
  event,
  field,
  listOf,
  local,
  MainCharacter,
  mixin,
  Player,
  rpc,
} from 'shapewire';
import { replicatedRoom } from 'shapewire/server';

const server = { replicated: 'reliable', propagates: 'serverAuthoritative' } as const;

/** Twins differ in their net ids, since an undone creation spends one, so `name` tells entities apart. */
export const Thing = mixin('Thing', {
  ...server,
  extends: [MainCharacter],
  fields: {
    name: codec.str(32),
    position: field(codec.pos2).position(),
    kind: field(codec.u8).indexed(),
    target: field(codec.entityRef).indexed(),
    isAiming: computed(codec.bool, ['target'], (target: unknown) => target !== null),
    secret: field(codec.interned(16)).owner(),
    mood: codec.enum(['calm', 'wild']),
    pair: codec.struct({ count: codec.u8, other: codec.entityRef }),
    friends: listOf(codec.entityRef, 6),
    debts: dictionaryOf(codec.u8, codec.entityRef, 6),
  },
});

/** Its last fields are past the first word of dirty bits. */
export const Rock = archetype('Rock', {
  ...server,
  includes: [Thing],
  fields: Object.fromEntries(Array.from({ length: 24 }, (_, i) => [`n${i}`, codec.u8])),
});

export const Cart = archetype('Cart', {
  replicated: 'reliable',
  propagates: 'ownershipBased',
  includes: [Thing],
  ownership: ['transferOnLeave', 'transferOnEnter'],
  fields: { load: codec.u8, cargo: listOf(codec.u8, 6) },
});

const Memory = mixin('Memory', { extends: [MainCharacter, Rock, Cart], fields: { memo: local(() => 0) } });

export const Census = archetype('Census', { ...server, fields: { alive: codec.varInt, transfers: codec.varInt } });

const plan = { seed: codec.u32, fails: codec.bool };
export const Act = command('Act', { fields: plan });
export const Ask = rpc('Ask', { fields: plan, reply: { answer: codec.u8 } });
export const Said = event('Said', { fields: { number: codec.u8, about: codec.entityRef } });

export const KINDS = 3;
export const AREAS = ['north', 'south', 'west'];
export const CELLS = ['a', 'b'];

export const TwinRoom = replicatedRoom(catalog({ Thing, Rock, Cart, Memory, Census, Act, Ask, Said }), {
  grid: { min: -100, max: 100 },
  viewRadius: 60,
});

export const nameOf = (entity) => entity && (entity.is(Player) ? entity.character.name : entity.name);
const scopeName = (scope) => scope && (scope.kind === 'player' ? 'player' : `${scope.area?.name}/${scope.name}`);

function fieldsOf(entity) {
  const { name, kind, isAiming, secret, mood, load, n0, n23 } = entity;
  return {
    ...{ name, kind, isAiming, secret, mood, load, n0, n23 },
    position: { ...entity.position },
    target: nameOf(entity.target),
    pair: [entity.pair.count, nameOf(entity.pair.other)],
    friends: [...entity.friends].map(nameOf),
    debts: [...entity.debts].map(([key, other]) => [key, nameOf(other)]),
    cargo: [...(entity.cargo ?? [])],
    owner: nameOf(entity.owner?.character ?? null),
  };
}

export function serverState(world) {
  const things = [...world.query(Thing)];
  const areas = AREAS.map((name) => world.area(name));
  const scopes = areas.flatMap((area) => [area, ...CELLS.map((name) => area?.cell(name))]);
  return {
    count: world.query(Thing).count,
    things: things.map((entity) => ({
      ...fieldsOf(entity),
      memo: entity.memo,
      scope: scopeName(entity.scope),
      parent: nameOf(entity.parent),
      children: entity.children.map(nameOf),
      isFound: world.get(entity.netId) === entity,
      aimedAtBy: world.lookupAll(Thing.field.target, entity).map(nameOf),
    })),
    // A deletion reaches the references to its entity in no set order.
    aimless: world.lookupAll(Thing.field.target, null).map(nameOf).sort(),
    kinds: Array.from({ length: KINDS }, (_, kind) => world.lookupAll(Thing.field.kind, kind).map(nameOf)),
    near: world.near({ x: 5, y: -5 }, 40, Thing).map(nameOf),
    scopes: scopes.map((scope) => scope && [nameOf(scope.master), scope.players.map(nameOf)]),
    areas: [...world.query(Player)].map((player) => scopeName(world.areaOf(player))),
    census: world.query(Census).first().toJSON(),
  };
}

export function clientState(client) {
  const things = [...client.world.query(Thing)].map(fieldsOf);
  return things.sort((a, b) => a.name.localeCompare(b.name));
}
