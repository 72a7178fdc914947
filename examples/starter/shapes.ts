import { catalog, codec, command, field, MainCharacter, mixin, Player, rpc } from 'shapewire';
import * as z from 'zod/mini';

export const SIZE = 480;
const axis = codec.quantize(0, SIZE, 16);

export const Place = mixin('Place', {
  extends: [MainCharacter],
  replicated: 'reliable',
  propagates: 'serverAuthoritative',
  fields: { x: axis, y: axis, colour: codec.enum(['teal', 'tomato', 'gold']) },
});

export const Purse = mixin('Purse', {
  extends: [Player],
  replicated: 'reliable',
  propagates: 'serverAuthoritative',
  fields: { coins: field(codec.varUInt).default(3) },
});

export const WalkTo = command('WalkTo', { fields: { x: axis, y: axis }, coalesce: 'latest' });
export const Paint = rpc('Paint', { fields: { colour: z.enum(['teal', 'tomato', 'gold']) } });

export const game = catalog({ Place, Purse, WalkTo, Paint });
