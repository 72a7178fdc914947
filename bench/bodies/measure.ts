import { ERROR, type Pose, Scene, TICK_RATE } from './scene.ts';

/** A replication system with all the scene's bodies, and one viewer. */
export interface BodiesSubject {
  /** Writes each body's pose, and returns the bytes of the viewer's packets. */
  send(poses: readonly Pose[]): number;
  /** The viewer decodes them. */
  deliver(): void;
  read(body: number): Pose;
}

export interface BodiesFigures {
  kilobytesPerSecond: number;
  serverMs: number;
  clientMs: number;
}

/** The scene starts crowded, and that is left out of the bytes. Times leave out the first third as well. */
const SETTLING_TICKS = 2 * TICK_RATE;

function verify({ position: at, rotation: q }: Pose, { position: seen, rotation: r }: Pose, what: string): void {
  const distance = Math.hypot(seen.x - at.x, seen.y - at.y, seen.z - at.z);
  const degrees = (Math.acos(Math.min(1, Math.abs(q.x * r.x + q.y * r.y + q.z * r.z + q.w * r.w))) * 360) / Math.PI;
  if (!(distance <= ERROR.position && degrees <= ERROR.rotation + 1e-6))
    throw new Error(`${what} is off by ${distance} units and ${degrees} degrees`);
}

/** The viewer's copy of every body is checked on every tick. */
export function measureBodies(subject: BodiesSubject, seconds = 60): BodiesFigures {
  const scene = new Scene();
  const ticks = seconds * TICK_RATE;
  const timed = Math.ceil((ticks * 2) / 3);
  const figures = { kilobytesPerSecond: 0, serverMs: 0, clientMs: 0 };
  for (let tick = -SETTLING_TICKS; tick < ticks; tick++) {
    scene.step();
    const start = performance.now();
    const bytes = subject.send(scene.bodies);
    const sent = performance.now();
    subject.deliver();
    if (tick >= ticks - timed) {
      figures.clientMs += (performance.now() - sent) / timed;
      figures.serverMs += (sent - start) / timed;
    }
    if (tick >= 0) figures.kilobytesPerSecond += bytes / 1000 / seconds;
    for (const [index, body] of scene.bodies.entries())
      verify(body, subject.read(index), `body ${index} on tick ${tick}`);
  }
  return figures;
}
