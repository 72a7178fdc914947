import { Aim, Body, Hit, rememberTarget, SHOTS_PER_SECOND, Shoot, Shot, Steer } from '../shapes/index.ts';
import { bearing, type Point } from '../shapes/map.ts';
import { placeOf } from '../shapes/places.ts';
import { trace } from '../shapes/shots.ts';
import type { Controls } from './controls.ts';
import { toast } from './dom.ts';
import { Effects } from './effects.ts';
import { COLOURS, drawFigures } from './figures.ts';
import { drawMinimap } from './minimap.ts';
import type { Pen } from './pen.ts';
import { drawTerrain } from './terrain.ts';
import type { Room } from './types.ts';

/** The shot shows at once. It stops among the bodies as they are drawn, which is what the room will find too. */
function shoot(room: Room, towards: Point): void {
  const alive = [...room.drawn.query(Body)].filter(({ hp }) => hp > 0);
  const shot = trace(room.smooth(room.character), towards, alive);
  if (shot) room.send(Shoot, towards, ({ emit }) => emit(Shot, { by: room.character, end: shot.end }));
  else toast('Step out of the camp to shoot');
}

/** The game loop: predict, draw, shoot. It lasts through travel and re-entry, and ends when the room closes. */
export function play(room: Room, controls: Controls, stage: Pen, minimap: Pen): void {
  const me = room.predict(Steer);
  const effects = new Effects(room, stage);
  // `Aim` is ownershipBased, so this is pulled only for the character that this client owns.
  room.map(Aim.field.aim, { pull: () => bearing(stage.centre, controls.target()) });
  room.on(Hit, ({ by, body }) => body && by?.isMine && rememberTarget(room.player, body.netId));

  let loadedAt = 0;
  const frame = (now: number): void => {
    if (room.status === 'closed') return;
    requestAnimationFrame(frame);
    const { position, goal } = me.update(controls.takeSteering());
    room.update();
    drawTerrain(stage, placeOf(room.area), position, now / 1000);
    if (goal) stage.ring(goal, 0.4, COLOURS.me);
    drawFigures(stage, room, now / 1000);
    if (now >= loadedAt && controls.takeTrigger() && room.status === 'connected') {
      loadedAt = now + 1000 / SHOTS_PER_SECOND;
      shoot(room, controls.target());
    }
    effects.draw();
    drawMinimap(minimap, room, position);
  };
  requestAnimationFrame(frame);
}
