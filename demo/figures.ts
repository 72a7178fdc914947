import { MainCharacter } from 'shapewire';
import { Bot, Crate, Creature } from '../shapes/index.ts';
import { ahead, BODY_RADIUS, type Point } from '../shapes/map.ts';
import type { Pen } from './pen.ts';
import { SHADOW } from './terrain.ts';
import type { Room } from './types.ts';

export const COLOURS = { me: '#5ee0ff', player: '#ff8ad1', bot: '#b5c4d1', creature: '#a5d65c', crate: '#d9a05b' };
export const BARREL = 1.15;
const ORIGIN: Point = { x: 0, z: 0 };
const SPIKES = Array.from({ length: 16 }, (_, i) => BODY_RADIUS * (i % 2 ? 0.85 : 1.15));

/** Draws all that is in view. `room.drawn` is the world as it should look on this frame, with this player predicted. */
export function drawFigures(pen: Pen, room: Room, seconds: number): void {
  for (const { position, parent } of room.drawn.query(Crate)) if (!parent) drawCrate(pen, position, 0);

  for (const { netId, position, heading, hp, angry } of room.drawn.query(Creature)) {
    if (hp === 0) continue;
    if (room.player.targetIds.includes(netId)) pen.ring(position, 1.15, '#ffc94d90');
    pen.disc({ x: position.x + 0.1, z: position.z + 0.2 }, BODY_RADIUS, SHADOW);
    pen.at(position, heading + Math.sin(seconds * 8 + netId) * 0.12, () => {
      pen.polygon(ORIGIN, SPIKES, angry ? '#ff6b5e' : COLOURS.creature);
      for (const z of [-0.24, 0.24]) {
        pen.disc({ x: 0.25, z }, 0.19, '#ffffff');
        pen.disc({ x: 0.32, z }, 0.1, '#14201c');
      }
    });
    drawHealth(pen, position, hp);
  }

  for (const bot of room.drawn.query(Bot)) drawFighter(pen, bot, bot.name, COLOURS.bot);

  const mineLast = [...room.drawn.query(MainCharacter)].sort((a, b) => Number(a.isMine) - Number(b.isMine));
  for (const character of mineLast) {
    const { position, aim, isMine, owner, children } = character;
    const isAway = owner?.connected === false;
    const name = `${owner?.name ?? ''}${isAway ? ' (away)' : ''}`;
    pen.context.globalAlpha = isAway ? 0.4 : 1;
    if (children.some((child) => child.is(Crate))) drawCrate(pen, ahead(position, aim, -1), aim);
    drawFighter(pen, character, name, isMine ? COLOURS.me : COLOURS.player);
    pen.context.globalAlpha = 1;
  }
}

function drawCrate(pen: Pen, position: Point, angle: number): void {
  pen.disc({ x: position.x + 0.1, z: position.z + 0.2 }, 0.8, SHADOW);
  pen.at(position, angle, () => {
    pen.box(-0.6, -0.6, 1.2, 1.2, COLOURS.crate);
    pen.box(-0.44, -0.44, 0.88, 0.88, '#96622c');
    for (const z of [-0.42, 0.42]) pen.line({ x: -0.42, z }, { x: 0.42, z: -z }, COLOURS.crate, 0.15);
  });
}

function drawFighter(
  pen: Pen,
  fighter: { position: Point; aim: number; hp: number },
  name: string,
  colour: string,
): void {
  const { position, aim, hp } = fighter;
  pen.disc({ x: position.x + 0.1, z: position.z + 0.2 }, BODY_RADIUS, SHADOW);
  pen.at(position, aim, () => {
    pen.line(ORIGIN, { x: BARREL, z: 0 }, '#e9f1f5', 0.28);
    pen.disc(ORIGIN, BODY_RADIUS, colour);
    pen.line({ x: 0.3, z: -0.24 }, { x: 0.3, z: 0.24 }, '#14202b', 0.28);
  });
  drawHealth(pen, position, hp);
  pen.text(name, { x: position.x, z: position.z - 1.45 }, colour);
}

function drawHealth(pen: Pen, { x, z }: Point, hp: number): void {
  pen.box(x - 0.7, z - 1.25, 1.4, 0.16, '#00000080');
  pen.box(x - 0.7, z - 1.25, 1.4 * hp, 0.16, hp > 0.35 ? '#7be495' : '#ff6b5e');
}
