// The workloads behind the project's speed and bandwidth goals, and the script that plays them.
//
// A subject is one replication system. It implements:
//   spawn(slot, x, y, z, yaw, name)   create the unit that lives in `slot`
//   despawn(slot)
//   move(slot, x, y, z, yaw)
//   damage(slot, hp)
//   join(viewer, slot)                connect a viewer whose view is centred on the unit in `slot`
//   flush()                           interest + encode + one owned packet (or more) per viewer -> total bytes
//   deliver()                         viewer 0 decodes what flush() made for it
//   read(slot)                        viewer 0's copy of a unit at the latest tick, { x, y, z, yaw, hp, name },
//                                     or undefined if it has none
//
// Server time is the writes plus flush(). Sockets are left out. The script that drives the units is
// computed outside the timed part.

/**
 * `radius`: what a viewer must see (0 = everything). `error`: metres that each axis of a position may be off.
 * `moving`, `turn`, `churn`, `hurt`: the share of units that move, turn, respawn and lose health each tick.
 * `curve`: radians that a moving unit veers each tick. `crowd`: the side of the square that the viewers start in.
 */
export const WORKLOADS = {
  // Every unit jitters every tick: nothing to extrapolate, nothing to filter.
  arena: { units: 1_000, viewers: 32, size: 256, radius: 0, moving: 1, turn: 1, churn: 0, error: 0.01 },
  // An open world: three in ten units walk, turning every two seconds or so.
  world: { units: 10_000, viewers: 200, size: 2048, radius: 128, moving: 0.3, turn: 0.025, churn: 0.001, error: 0.06 },
  // The same density, ten times the size.
  world10: {
    units: 100_000,
    viewers: 2_000,
    size: 6476,
    radius: 128,
    moving: 0.3,
    turn: 0.025,
    churn: 0.001,
    error: 0.06,
  },
  // Short-lived projectiles.
  bullets: { units: 2_000, viewers: 16, size: 256, radius: 0, moving: 1, turn: 0, churn: 0.05, error: 0.06 },
  // A large world at rest: cost must follow the changes, not the population.
  idle: { units: 100_000, viewers: 8, size: 256, radius: 0, moving: 0.001, turn: 1, churn: 0, error: 0.01, hurt: 0 },
  // The open world, but every walker veers all the time, so that no straight segment lasts.
  curves: {
    units: 10_000,
    viewers: 200,
    size: 2048,
    radius: 128,
    moving: 0.3,
    turn: 0.025,
    churn: 0.001,
    error: 0.06,
    curve: 0.05,
  },
  // The open world with every viewer in one spot, so that interest filters nothing among them.
  crowd: {
    units: 10_000,
    viewers: 200,
    size: 2048,
    radius: 128,
    moving: 0.3,
    turn: 0.025,
    churn: 0.001,
    error: 0.06,
    crowd: 8,
  },
};

export const TICK_RATE = 20;
const SPEED = 4; // metres a second
const YAW_ERROR = (2 * Math.PI) / 180;
const NAMES = ['wolf', 'bandit', 'merchant', 'guard', 'skeleton archer', 'deer', 'mudcrab', 'troll'];

/** A 32-bit linear congruential generator: the same script on every machine. */
export function seeded(seed) {
  let state = seed >>> 0;
  return () => (state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32;
}

const nameOf = (slot) => NAMES[slot % NAMES.length];

/** A workload's script on one subject. `plan` works out a tick, `play` has the subject do it, and `verify` checks it. */
export function scriptFor(subject, workload, seed = 1) {
  const { units, viewers, size, radius, moving, turn, churn, error, hurt = 0.02, curve = 0, crowd = 0 } = workload;
  const random = seeded(seed);
  const [x, y, z, yaw] = Array.from({ length: 4 }, () => new Float64Array(units));
  const hp = new Uint8Array(units);
  const movers = Math.round(units * moving);
  const pick = (from) => from + Math.floor(random() * (units - from));
  const place = (i) => {
    const spread = crowd && i < viewers ? crowd : size;
    x[i] = (size - spread) / 2 + random() * spread;
    z[i] = (size - spread) / 2 + random() * spread;
    y[i] = 1 + random();
    yaw[i] = (random() * 2 - 1) * Math.PI;
    hp[i] = 100;
  };
  const spawn = (i) => subject.spawn(i, x[i], y[i], z[i], yaw[i], nameOf(i));

  // A fast wrong answer is no answer: viewer 0 must hold every unit in its radius, and none far outside it.
  const verify = () => {
    for (let i = 0; i < units; i++) {
      const distance = Math.hypot(x[i] - x[0], z[i] - z[0]);
      const seen = subject.read(i);
      if (!seen) {
        if (!radius || distance <= radius) throw new Error(`unit ${i} is missing at ${distance} m`);
        continue;
      }
      if (radius && distance > radius * 2.2) throw new Error(`unit ${i} is visible at ${distance} m`);
      const placed = Math.hypot(seen.x - x[i], seen.y - y[i], seen.z - z[i]) <= error * Math.sqrt(3);
      const facing = Math.cos(seen.yaw - yaw[i]) >= Math.cos(YAW_ERROR);
      if (placed && facing && seen.hp === hp[i] && seen.name === nameOf(i)) continue;
      const expected = { x: x[i], y: y[i], z: z[i], yaw: yaw[i], hp: hp[i], name: nameOf(i) };
      throw new Error(`unit ${i} is ${JSON.stringify(seen)}, expected ${JSON.stringify(expected)}`);
    }
  };

  let respawned = [];
  let wounded = [];
  const plan = () => {
    for (let i = 0; i < movers; i++) {
      if (random() < turn) yaw[i] = (random() * 2 - 1) * Math.PI;
      else if (curve) yaw[i] += yaw[i] + curve < Math.PI ? curve : curve - 2 * Math.PI;
      const nextX = x[i] + (Math.cos(yaw[i]) * SPEED) / TICK_RATE;
      const nextZ = z[i] + (Math.sin(yaw[i]) * SPEED) / TICK_RATE;
      if (nextX > 0 && nextX < size && nextZ > 0 && nextZ < size) (x[i] = nextX), (z[i] = nextZ);
      else yaw[i] += yaw[i] > 0 ? -Math.PI : Math.PI;
    }
    respawned = Array.from({ length: Math.round(units * churn) }, () => pick(viewers));
    respawned.forEach(place);
    wounded = Array.from({ length: Math.round(units * hurt) }, () => pick(0));
    for (const i of wounded) hp[i] = (hp[i] + 93) % 101;
  };
  const play = () => {
    for (const i of respawned) subject.despawn(i), spawn(i);
    for (let i = 0; i < movers; i++) subject.move(i, x[i], y[i], z[i], yaw[i]);
    for (const i of wounded) subject.damage(i, hp[i]);
    return subject.flush();
  };
  const populate = () => {
    for (let i = 0; i < units; i++) place(i), spawn(i);
    subject.flush();
  };
  return { populate, plan, play, verify };
}
