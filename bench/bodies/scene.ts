// Balls that tumble, bounce off each other, regain their own speed and are pulled back towards the middle. It follows
// the description of KinematicSoup's public transform benchmark, with sizes and speeds of our own.
import { seeded } from '../workloads.mjs';

export interface Vector {
  x: number;
  y: number;
  z: number;
}

export interface Pose {
  readonly position: Vector;
  readonly rotation: Vector & { w: number };
}

interface Body extends Pose {
  readonly velocity: Vector;
  readonly cruisingSpeed: number;
  /** An axis whose length is radians a second. */
  spin: Vector;
}

export const BODIES = 250;
export const TICK_RATE = 30;
/** No body goes as far as this along an axis. */
export const EXTENT = 256;
/** How far a replica may be off: by distance, and in degrees. */
export const ERROR = { position: 0.01, rotation: 0.5 };

const RADIUS = 1;
const FREE_RANGE = 30;
const PULL = 10;
const AXES = ['x', 'y', 'z'] as const;

const lengthOf = ({ x, y, z }: Vector): number => Math.hypot(x, y, z);

export class Scene {
  readonly bodies: readonly Body[];
  private readonly random = seeded(5);

  constructor() {
    this.bodies = Array.from({ length: BODIES }, () => ({
      position: this.vectorWithin(FREE_RANGE / 2),
      velocity: this.vectorWithin(4),
      spin: this.vectorWithin(2),
      cruisingSpeed: 3 + this.random() * 5,
      rotation: { x: 0, y: 0, z: 0, w: 1 },
    }));
  }

  step(): void {
    const { bodies } = this;
    for (const [index, body] of bodies.entries()) {
      for (let other = index + 1; other < bodies.length; other++) this.collide(body, bodies[other]);
      move(body);
      turn(body);
    }
  }

  private vectorWithin(size: number): Vector {
    const [x, y, z] = AXES.map(() => (this.random() * 2 - 1) * size);
    return { x, y, z };
  }

  private collide(a: Body, b: Body): void {
    if (Math.abs(b.position.x - a.position.x) > 2 * RADIUS) return;
    const gap = AXES.map((axis) => b.position[axis] - a.position[axis]);
    const distance = Math.hypot(...gap);
    if (distance > 2 * RADIUS) return;
    const closing = AXES.reduce((sum, axis, i) => sum + ((a.velocity[axis] - b.velocity[axis]) * gap[i]) / distance, 0);
    if (closing <= 0) return;
    for (const [i, axis] of AXES.entries()) {
      a.velocity[axis] -= (closing * gap[i]) / distance;
      b.velocity[axis] += (closing * gap[i]) / distance;
    }
    a.spin = this.vectorWithin(2);
    b.spin = this.vectorWithin(2);
  }
}

function move({ position, velocity, cruisingSpeed }: Body): void {
  const gain = 1 + (cruisingSpeed / lengthOf(velocity) - 1) / TICK_RATE;
  const distance = lengthOf(position);
  const pull = distance > FREE_RANGE ? PULL / TICK_RATE / distance : 0;
  for (const axis of AXES) {
    velocity[axis] = velocity[axis] * gain - position[axis] * pull;
    position[axis] += velocity[axis] / TICK_RATE;
  }
}

function turn({ rotation, spin }: Body): void {
  const [i, j, k] = AXES.map((axis) => spin[axis] / TICK_RATE / 2);
  const { x, y, z, w } = rotation;
  const parts = [
    x + i * w + j * z - k * y,
    y + j * w + k * x - i * z,
    z + k * w + i * y - j * x,
    w - i * x - j * y - k * z,
  ];
  const length = Math.hypot(...parts);
  [rotation.x, rotation.y, rotation.z, rotation.w] = parts.map((part) => part / length);
}
