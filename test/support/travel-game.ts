import { archetype, catalog, codec, command, event, mixin, Player } from 'shapewire';

const server = { replicated: 'reliable', propagates: 'serverAuthoritative' } as const;

export const Item = archetype('Item', { ...server, saved: true, fields: { kind: codec.u16 } });
export const Bag = archetype('Bag', { ...server, fields: { size: codec.u8 } });
export const Sign = archetype('Sign', { ...server, fields: { world: codec.str(16), pid: codec.varUInt } });
export const Wallet = mixin('Wallet', { ...server, extends: [Player], saved: true, fields: { gold: codec.varUInt } });
/** `trouble` is what happens on the way: see travel-server.ts. */
export const Go = command('Go', { fields: { world: codec.str(16), trouble: codec.str(16) } });
export const Stayed = event('Stayed', { fields: { code: codec.str(16) } });
export const game = catalog({ Item, Bag, Sign, Wallet, Go, Stayed });

export const ITEMS = 50;
export const TRAVEL_SERVER = [process.execPath, '--import', 'tsx', 'test/support/travel-server.ts'];
