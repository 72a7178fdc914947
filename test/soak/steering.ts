// Inputs and their prediction, and the checks on both.
import assert from 'node:assert/strict';
import { Walk } from './game.ts';
import type { Stage } from './stage.ts';

/** Longer than any gap between two inputs that the room has queued. */
const QUIET_MS = 300;
/** It changes nothing, however many steps it takes. */
const RESTING = { number: 0, pace: 0 };

export class Steering {
  /** By player: the number of the last input that ran. */
  private lastRun = new Map();
  private lastRunAt = 0;
  private numbered = 0;

  constructor(private stage: Stage) {
    stage.sim.room.handle(
      Walk,
      stage.guard(({ player }, { number }) => {
        if (number === RESTING.number) return;
        const last = this.lastRun.get(player) ?? 0;
        assert.ok(number > last, `input ${number} of ${player.sessionId} ran after input ${last}`);
        this.lastRun.set(player, number);
        this.lastRunAt = stage.sim.now;
        stage.count('inputs');
      }),
    );
  }

  /** Lets the room run the inputs that it has. */
  async drain() {
    const { sim } = this.stage;
    this.lastRunAt = sim.now;
    await sim.until(() => sim.now - this.lastRunAt > QUIET_MS);
  }

  /** Called once a tick, which is the input's rate, so that each step has a number of its own. */
  steer(client) {
    client.predict(Walk).update({ number: ++this.numbered, pace: this.stage.dice.below(4) });
  }

  checkPrediction(client) {
    const { trail } = client.predict(Walk).update(RESTING);
    const { character } = this.stage.sim.playerOf(client);
    assert.ok(
      trail === character.trail,
      `${client.sessionId} predicts ${trail}, and the server has ${character.trail}`,
    );
    this.stage.count('predictions');
  }
}
