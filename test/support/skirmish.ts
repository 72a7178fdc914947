import { archetype, catalog, codec, event, field, listOf } from 'shapewire';
import { GRID, GRID_STEP } from './netcode.ts';
import { simulatedGame } from './simulation.ts';

export type Travel = 'motion' | 'position' | 'unreliable';
const STANCES = ['stand', 'crouch', 'prone'] as const;
/** The one among a pose's numbers that does not glide. It travels with those that do. */
const DUCKS = 3;
const MOTION_TOLERANCE = 0.1;

/** One entity at one moment. `steps` is all that does not glide, as text. */
export interface Pose {
  readonly steps: string;
  readonly numbers: readonly number[];
}
export interface Moment {
  readonly poses: Map<number, Pose>;
  /** How many explosions there have been. */
  readonly blasts: number;
}
/** `deleted` has where each entity was as it was deleted on this tick. */
export type State = Moment & { readonly deleted: Map<number, Pose> };

/** Runners that turn, stop, crouch and shoot, bullets that explode, and a flag that changes hands. */
export async function skirmish(travel: Travel, seed: number) {
  const server = { replicated: 'reliable', propagates: 'serverAuthoritative' } as const;
  const point = field(codec.pos2);
  const moving = { ...server, replicated: travel === 'unreliable' ? travel : server.replicated } as const;
  const position = travel === 'motion' ? point.motion({ teleport: 40 }) : point.position({ teleport: 40 });
  const Runner = archetype('Runner', {
    ...moving,
    fields: { position, lean: codec.quantize(-1, 1, 16), ducks: codec.bool },
  });
  const Bullet = archetype('Bullet', { ...moving, fields: { position } });
  const Score = archetype('Score', {
    ...server,
    fields: {
      stance: codec.enum(STANCES),
      firing: codec.bool,
      ammo: codec.u8,
      taunt: codec.str(16),
      lastShot: codec.ref(Bullet),
      hits: listOf(codec.u16, 4),
    },
  });
  const Flag = archetype('Flag', { replicated: 'reliable' });
  const Exploded = event('Exploded', { fields: { bullet: codec.ref(Bullet) } });
  const game = catalog({ Runner, Bullet, Score, Flag, Exploded });
  const { sim, room, world } = await simulatedGame(game, { grid: GRID }, { seed });

  const poseOf = (entity): Pose => {
    const family = [entity.parent?.netId, entity.children.map(({ netId }) => netId).sort()];
    if (!entity.is(Score)) {
      const numbers = entity.is(Flag) ? [] : [entity.position.x, entity.position.y, entity.lean ?? 0, +!!entity.ducks];
      return { steps: JSON.stringify(family), numbers };
    }
    const { stance, firing, ammo, taunt, lastShot, hits } = entity;
    return { steps: JSON.stringify([stance, firing, ammo, taunt, lastShot?.netId, [...hits]]), numbers: [] };
  };
  const posesIn = (source, read = (entity) => entity) =>
    new Map<number, Pose>(
      [Runner, Bullet, Score, Flag].flatMap((shape) =>
        [...source.query(shape)].map((entity) => [entity.netId, poseOf(read(entity))] as const),
      ),
    );

  const chance = (share: number) => sim.random() < share;
  const heading = (speed: number) => {
    const angle = sim.random() * 2 * Math.PI;
    return { x: Math.cos(angle) * speed, y: Math.sin(angle) * speed };
  };
  const runners = [0, 1, 2].map(() => ({
    body: world.create(Runner),
    score: world.create(Score),
    step: heading(0.35),
  }));
  const flag = world.create(Flag);
  const bullets = new Map();
  const states = new Map<number, State>();
  let blasts = 0;
  const move = ({ position }, step) => {
    position.x += step.x;
    position.y += step.y;
  };
  room.onTick = () => {
    const deleted = new Map<number, Pose>();
    for (const [bullet, flight] of bullets) {
      move(bullet, flight.step);
      if (--flight.left > 0) continue;
      if (flight.score.hits.count === 4) flight.score.hits.removeAt(0);
      flight.score.hits.add(++blasts);
      room.emit(Exploded, { bullet }, 'everyone');
      deleted.set(bullet.netId, poseOf(bullet));
      bullets.delete(bullet);
      world.delete(bullet);
    }
    for (const runner of runners) {
      const { body, score } = runner;
      if (chance(0.1)) runner.step = heading(chance(0.3) ? 0 : 0.35);
      move(body, runner.step);
      if (chance(0.1)) body.lean = sim.random() * 2 - 1;
      if (chance(0.05)) body.ducks = !body.ducks;
      if (chance(0.05)) score.stance = STANCES[Math.floor(sim.random() * 3)];
      if (chance(0.02)) score.taunt = `at ${world.tick}`;
      if (chance(0.02)) world.attach(flag, body);
      score.firing = chance(0.06);
      if (!score.firing) continue;
      score.ammo = (score.ammo + 255) % 256;
      score.lastShot = world.create(Bullet, { position: { ...body.position } });
      bullets.set(score.lastShot, { step: heading(1.5), left: 1 + Math.floor(sim.random() * 12), score });
    }
    states.set(world.tick, { poses: posesIn(world), blasts, deleted });
  };
  const precision = travel === 'motion' ? MOTION_TOLERANCE : GRID_STEP;
  return { sim, world, Exploded, states, posesIn, precision };
}

/** For a number of an entity: the least and the most that it may be, if the usual rule does not hold for it. */
export type Leeway = (netId: number, index: number, tick: number) => [number, number] | undefined;

/** Whether all of a frame is the state at `tick`, with all that glides one and the same share of the way to the next. */
export function liesAt(frame: Moment, states: Map<number, State>, tick: number, precision: number, leeway?: Leeway) {
  const from = states.get(tick);
  const to = states.get(tick + 1) ?? from;
  if (!from || !to || frame.blasts !== from.blasts || frame.poses.size !== from.poses.size) return false;
  let [least, most] = [0, 1];
  for (const [netId, { steps, numbers }] of frame.poses) {
    const start = from.poses.get(netId);
    if (start?.steps !== steps) return false;
    const end = to.deleted.get(netId) ?? (to.poses.get(netId) as Pose);
    for (const [i, number] of numbers.entries()) {
      const [low, high] = leeway?.(netId, i, tick) ?? [];
      const [way, gone] = [end.numbers[i] - start.numbers[i], number - start.numbers[i]];
      if (low !== undefined) {
        if (!(number >= low - precision && number <= high + precision)) return false;
      } else if (way === 0 || i === DUCKS) {
        if (!(Math.abs(gone) <= precision)) return false;
      } else {
        least = Math.max(least, gone / way - precision / Math.abs(way));
        most = Math.min(most, gone / way + precision / Math.abs(way));
      }
    }
  }
  return least <= most;
}
