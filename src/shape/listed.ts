import { str } from '../codec/bytes.ts';
import { optional } from '../codec/composites.ts';
import { bool, varUInt } from '../codec/numbers.ts';
import { mixin } from './shapes.ts';

/** What a lobby shows of any room. `listRooms` keeps one entity with it for each public room. */
export const Listed = mixin('Listed', {
  replicated: 'reliable',
  propagates: 'serverAuthoritative',
  fields: {
    roomId: str(256),
    /** With seats that are reserved, or kept for a player who has dropped. */
    clients: varUInt,
    /** Undefined for no limit. */
    maxClients: optional(varUInt),
    /** Full, or locked by its game. */
    locked: bool,
  },
});
