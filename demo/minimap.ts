import { Body, Bot, Crate, Creature } from '../shapes/index.ts';
import { CAMP, EDGE, type Point, ROCKS, VIEW_RADIUS } from '../shapes/map.ts';
import { GATES, placeOf } from '../shapes/places.ts';
import { COLOURS } from './figures.ts';
import type { Pen } from './pen.ts';
import { PALETTES } from './terrain.ts';
import type { Room } from './types.ts';

/** Bodies show only near the circle, since no others are sent. Crates are not in the grid, so all of them show. */
export function drawMinimap(pen: Pen, room: Room, here: Point): void {
  const place = placeOf(room.area);
  const palette = PALETTES[place];
  pen.begin(CAMP, EDGE * Math.SQRT2, palette.beyond);
  pen.disc(here, VIEW_RADIUS, palette.tile);
  for (const rock of ROCKS) pen.disc(rock, rock.radius, `${palette.rock}80`);
  pen.ring(CAMP, CAMP.radius, '#ffc94d', 0.8);
  for (const gate of GATES[place]) pen.ring(gate, gate.radius, PALETTES[gate.to].gate, 1);
  for (const { position, parent } of room.world.query(Crate))
    if (!parent) pen.box(position.x - 1.6, position.z - 1.6, 3.2, 3.2, COLOURS.crate);
  for (const body of room.world.query(Body)) {
    const colour = body.is(Creature) ? COLOURS.creature : body.is(Bot) ? COLOURS.bot : COLOURS.player;
    if (!body.isMine) pen.disc(body.position, 1.1, colour);
  }
  pen.disc(here, 2, COLOURS.me);
}
