import type { Quaternion, Vector3 } from 'shapewire';
import { forwardOf, HALF_LENGTH, HALF_WIDTH, type Team } from './pitch.ts';
import { clamp, noseOf } from './turns.ts';

export interface Controls {
  throttle: number;
  steer: number;
  boost: boolean;
}

interface Kart {
  readonly team: Team;
  readonly position: Readonly<Vector3>;
  readonly rotation: Readonly<Quaternion>;
}

type Spot = Pick<Vector3, 'x' | 'z'>;

export const distance = (a: Spot, b: Spot): number => Math.hypot(a.x - b.x, a.z - b.z);

const REVERSING_SECONDS = 0.7;

/** The driver of one car. */
export class Bot {
  private readonly patience: number;
  private last: Spot = { x: 0, z: 0 };
  private stuckFor = 0;
  private reversesFor = 0;

  /** It backs off after being stuck for this many seconds. Two that are alike would butt heads for ever. */
  constructor(patience: number) {
    this.patience = patience;
  }

  drive(car: Kart, ball: Spot, attacks: boolean, seconds: number): Controls {
    const controls = attacks ? attack(car, ball) : defend(car, ball);
    const isStuck = controls.throttle > 0 && distance(car.position, this.last) < 2.5 * seconds;
    this.last = { x: car.position.x, z: car.position.z };
    this.stuckFor = isStuck && this.reversesFor <= 0 ? this.stuckFor + seconds : 0;
    this.reversesFor = this.stuckFor > this.patience ? REVERSING_SECONDS : this.reversesFor - seconds;
    return this.reversesFor > 0 ? { throttle: -1, steer: controls.steer < 0 ? 1 : -1, boost: false } : controls;
  }
}

/** Gets behind the ball, as seen from the goal, and closes in as it comes into line. */
function attack(car: Kart, ball: Spot): Controls {
  const goal = { x: forwardOf(car.team) * (HALF_LENGTH + 2), z: 0 };
  const shot = { x: (goal.x - ball.x) / distance(goal, ball), z: (goal.z - ball.z) / distance(goal, ball) };
  const away = distance(car.position, ball);
  const inLine = ((ball.x - car.position.x) * shot.x + (ball.z - car.position.z) * shot.z) / (away || 1);
  const runUp = Math.min(away * 0.45, 6) + Math.max(0, -inLine) * 4;
  const controls = driveTo(car, { x: ball.x - shot.x * runUp, z: ball.z - shot.z * runUp });
  return { ...controls, boost: inLine > 0.8 && controls.throttle > 0 && Math.abs(controls.steer) < 0.3 };
}

/** Waits between the ball and its own goal. */
function defend(car: Kart, ball: Spot): Controls {
  const post = { x: (ball.x - forwardOf(car.team) * HALF_LENGTH * 2) / 3, z: ball.z / 3 };
  return distance(car.position, post) < 4 ? { throttle: 0, steer: 0, boost: false } : driveTo(car, post);
}

function driveTo({ position, rotation }: Kart, spot: Spot): Controls {
  const nose = noseOf(rotation);
  const x = clamp(spot.x, HALF_LENGTH - 1) - position.x;
  const z = clamp(spot.z, HALF_WIDTH - 1) - position.z;
  const toTheRight = Math.atan2(z * nose.x - x * nose.z, x * nose.x + z * nose.z);
  // A slower car turns tighter.
  return { throttle: Math.abs(toTheRight) > 0.9 ? 0.45 : 1, steer: clamp(toTheRight * 2, 1), boost: false };
}
