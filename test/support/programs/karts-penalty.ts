// Loaded ahead of the example's server, so that a test need not wait for its bots to score.
import { Match } from '../../../examples/karts/match.ts';
import { HALF_LENGTH } from '../../../examples/karts/pitch.ts';

const { onCreate } = Match.prototype;
Match.prototype.onCreate = function () {
  onCreate.call(this);
  this.onMessage('penalty', () => {
    this.world.teleport(this.ball, { x: HALF_LENGTH - 2, y: 3, z: 0 });
    this.ball.velocity = { x: 25, y: 0, z: 0 };
  });
};
