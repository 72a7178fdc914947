import RAPIER, { type RigidBody, type World } from '@dimforge/rapier3d-compat';
import { physics, type StepState } from 'shapewire';
import { BALL_RADIUS, CAR, GOAL, HALF_LENGTH, WALLS } from './pitch.ts';
import { Ball, Car, Rigid } from './shapes.ts';
import { clamp, noseOf, rotationOf } from './turns.ts';

await RAPIER.init();
const { ColliderDesc, RigidBodyDesc, CoefficientCombineRule } = RAPIER;

const CEILING = 14;
/** Half the thickness of the floor, the walls and the ceiling. A wall is thicker than a goal is deep. */
const SLAB = 3;
const TOP_SPEED = 15;
const BOOSTED_SPEED = 23;
/** Radians a second. */
const TURNING = 2.8;

const RIGID = [Rigid.field.position, Rigid.field.rotation, Rigid.field.velocity, Rigid.field.spin] as const;
const DRIVEN = [...RIGID, Car.field.throttle, Car.field.steer, Car.field.boost] as const;

function createPitch(): World {
  const world = new RAPIER.World({ x: 0, y: -18, z: 0 });
  for (const y of [-SLAB, CEILING + SLAB])
    world.createCollider(ColliderDesc.cuboid(50, SLAB, 50).setTranslation(0, y, 0));
  for (const { x, z, length, yaw } of WALLS) {
    // The end walls are a goal's sides too. A second box would be flush with one, and a car could catch on the seam.
    if (Math.abs(z) === GOAL.halfWidth) continue;
    const wall = ColliderDesc.cuboid(length / 2, CEILING, SLAB).setRotation(rotationOf(yaw));
    world.createCollider(wall.setTranslation(x - Math.sin(yaw) * SLAB, 0, z - Math.cos(yaw) * SLAB));
  }
  for (const end of [-1, 1]) {
    const roof = ColliderDesc.cuboid(GOAL.depth / 2, CEILING, GOAL.halfWidth);
    world.createCollider(roof.setTranslation(end * (HALF_LENGTH + GOAL.depth / 2), GOAL.height + CEILING, 0));
  }
  return world;
}

function addBall(world: World): RigidBody {
  const body = world.createRigidBody(RigidBodyDesc.dynamic().setLinearDamping(0.35).setAngularDamping(0.6));
  const shell = ColliderDesc.ball(BALL_RADIUS).setMass(12).setRestitution(0.65);
  world.createCollider(shell.setRestitutionCombineRule(CoefficientCombineRule.Max), body);
  return body;
}

/** A box that slides and never tips over. `drive` stands in for its tyres. */
function addCar(world: World): RigidBody {
  const body = world.createRigidBody(RigidBodyDesc.dynamic().enabledRotations(false, true, false));
  const box = ColliderDesc.cuboid(CAR.halfLength, CAR.halfHeight, CAR.halfWidth).setMass(100).setFriction(0);
  world.createCollider(box.setFrictionCombineRule(CoefficientCombineRule.Min), body);
  return body;
}

function drive(body: RigidBody, car: StepState<typeof DRIVEN>, seconds: number): void {
  const { velocity, spin, throttle, steer, boost } = car;
  const nose = noseOf(car.rotation);
  const ahead = velocity.x * nose.x + velocity.z * nose.z;
  const aside = velocity.z * nose.x - velocity.x * nose.z;
  const push = clamp(((boost ? BOOSTED_SPEED : throttle * TOP_SPEED) - ahead) * 2.5, boost ? 30 : 22) * seconds;
  const grip = -aside * 9 * seconds;
  const x = velocity.x + nose.x * push - nose.z * grip;
  const z = velocity.z + nose.z * push + nose.x * grip;
  body.setLinvel({ x, y: velocity.y, z }, true);
  // The throttle counts as some speed, so that a car can turn away from a wall.
  const turning = -steer * TURNING * clamp(ahead / 6 + throttle / 2, 1);
  body.setAngvel({ x: 0, y: spin.y + (turning - spin.y) * 14 * seconds, z: 0 }, true);
}

const rigid = {
  remove: (world: World, body: RigidBody) => world.removeRigidBody(body),
  restore(body: RigidBody, { position, rotation, velocity, spin }: StepState<typeof RIGID>): void {
    body.setTranslation(position, true);
    body.setRotation(rotation, true);
    body.setLinvel(velocity, true);
    body.setAngvel(spin, true);
  },
  save(body: RigidBody, state: StepState<typeof RIGID>): void {
    state.position = body.translation();
    state.rotation = body.rotation();
    state.velocity = body.linvel();
    state.spin = body.angvel();
  },
};

export const football = physics({
  create: createPitch,
  step(world, seconds) {
    world.timestep = seconds;
    world.step();
  },
  free: (world) => world.free(),
})
  .body(Ball, { ...rigid, fields: RIGID, add: addBall })
  .body(Car, { ...rigid, fields: DRIVEN, add: addCar, step: drive });
