import { Physics, type WorldHooks } from '../../src/shape/physics.ts';
import { PredictedBodies } from './predicted-bodies.ts';

/** Joins a physics engine to the game. Add its bodies with `body`, and name it in an input. */
export function physics<World>(hooks: WorldHooks<World>): Physics<World> {
  // A client finds its half here, so the page of a game with no physics has none.
  return new Physics(hooks, PredictedBodies);
}
