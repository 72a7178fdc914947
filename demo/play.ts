import { Player } from 'shapewire';
import { Body, rememberTarget, SHOTS_PER_SECOND, Shoot, Shot, Steer } from '../shapes/index.ts';
import { ahead, BODY_RADIUS, bearing, type Point, rangeFrom, rayTo } from '../shapes/map.ts';
import { startControls } from './controls.ts';
import { byId } from './dom.ts';
import { Effects } from './effects.ts';
import { COLOURS, drawFigures } from './figures.ts';
import { startInteraction } from './interaction.ts';
import { drawMinimap } from './minimap.ts';
import { Pen } from './pen.ts';
import { drawTerrain } from './terrain.ts';
import type { Room } from './types.ts';

/** Where a shot stops among the bodies as they are drawn, which is what the room will find too. */
function endOfShot(room: Room, from: Point, towards: Point): Point {
  const angle = bearing(from, towards);
  const others = [...room.drawn.query(Body)].filter((body) => !body.isMine && body.hp > 0);
  const ranges = others.map((body) => rayTo({ ...body.position, radius: BODY_RADIUS }, from, angle));
  return ahead(from, angle, Math.min(rangeFrom(from, angle), ...ranges));
}

/** The game loop: predict, shoot, draw. */
export function play(room: Room): void {
  const stage = new Pen(byId('stage', HTMLCanvasElement));
  const minimap = new Pen(byId('minimap', HTMLCanvasElement));
  const me = room.predict(Steer);
  const here = (): Point => me.state.position;
  const controls = startControls(room, stage, minimap, here);
  const effects = new Effects(room, stage);
  startInteraction(room, here, () => me.state.goal !== null || Object.values(controls.keys()).some(Boolean));

  room.on(Shot, ({ by, hit }) => hit && by?.isMine && rememberTarget(room.player, hit.netId));

  let { balance } = room.player;
  room.world.onChange(Player, () => {
    if (room.player.balance > balance) effects.float(`+${room.player.balance - balance}`, here());
    balance = room.player.balance;
  });

  let loadedAt = 0;
  const frame = (now: number): void => {
    if (room.status === 'closed') return;
    const { position, goal } = me.update(controls.steering(now));
    room.update();
    drawTerrain(stage, room.area?.name, position, now / 1000);
    if (goal) stage.ring(goal, 0.4, COLOURS.me);
    drawFigures(stage, room, position, now / 1000);

    if (now >= loadedAt && room.status === 'connected' && controls.takeTrigger()) {
      loadedAt = now + 1000 / SHOTS_PER_SECOND;
      room.send(Shoot, controls.target());
      effects.tracer(position, endOfShot(room, position, controls.target()), COLOURS.me);
    }
    effects.draw();
    drawMinimap(minimap, room, position);
    requestAnimationFrame(frame);
  };
  requestAnimationFrame(frame);
}
