import { catalog, codec, field, mixin, Player, rpc } from 'shapewire';

const purse = (fields) =>
  mixin('Purse', { extends: [Player], replicated: 'reliable', propagates: 'serverAuthoritative', fields });
export const Where = rpc('Where', { reply: { release: codec.u8 } });
const release = (version, fields) => catalog({ Where, Purse: purse(fields) }, { version });

/** Releases 1 and 2 can play with each other, and 3 and 4 with no other. */
export const releases = {
  1: release(1, { coins: codec.u8 }),
  2: release(2, { gold: field(codec.u16).renamedFrom('coins'), title: codec.str(8) }),
  3: release(3, { gold: field(codec.str(8)).renamedFrom('coins') }),
  4: release(4, { gold: field(codec.bool).renamedFrom('coins') }),
};
