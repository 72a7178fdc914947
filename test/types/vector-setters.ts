import { archetype, catalog, codec } from 'shapewire';
import type { Entity } from 'shapewire/server';

const Kite = archetype('Kite', {
  replicated: 'reliable',
  propagates: 'serverAuthoritative',
  fields: { at: codec.vec2(1, 8), tilt: codec.quat3, cell: codec.struct({ x: codec.u8, y: codec.u8 }) },
});
const game = catalog({ Kite });

export function fly(kite: Entity<typeof game, typeof Kite>): void {
  kite.setAt(1, 2);
  kite.setTilt(0, 0, 0, 1);
  // @ts-expect-error: it has two axes
  kite.setAt(1, 2, 3);
  // @ts-expect-error: a struct is no vector
  kite.setCell(1, 2);
}
