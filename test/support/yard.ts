import { archetype, catalog, codec, event, listOf, MainCharacter, mixin, Player, rpc } from 'shapewire';

const server = { replicated: 'reliable', propagates: 'serverAuthoritative' } as const;

// A small game for the tests of connections. It runs in browsers too.
export const Bag = mixin('Bag', {
  ...server,
  extends: [Player],
  fields: { coins: codec.varUInt, items: listOf(codec.u8, 16) },
});
export const Pose = mixin('Pose', {
  extends: [MainCharacter],
  replicated: 'unreliable',
  propagates: 'ownershipBased',
  fields: { x: codec.varInt },
});
export const Crate = archetype('Crate', { ...server, fields: { weight: codec.varUInt } });
export const Ball = archetype('Ball', { ...server, replicated: 'unreliable', fields: { step: codec.varUInt } });
export const Earn = rpc('Earn', { fields: { coins: codec.u8 }, reply: { total: codec.varUInt } });
export const Spark = event('Spark', { fields: { number: codec.varUInt }, delivery: 'unreliable' });
export const yard = catalog({ Bag, Pose, Crate, Ball, Earn, Spark });
