import type { Members } from '../../src/codec/codec.ts';
import { optionsOf } from '../../src/shape/input.ts';
import type { Message } from '../../src/shape/messages.ts';
import type { BodiesReport, Physics } from '../../src/shape/physics.ts';
import { Listeners } from '../../src/world/listeners.ts';
import { Simulation } from '../../src/world/physics/simulation.ts';
import type { Replica } from '../replica/replica.ts';
import { PredictedBody } from './predicted-body.ts';
import type { Stage } from './prediction.ts';

/** A client's side of a `physics`: the bodies of the room's last report, in an engine's world of its own. */
export class PredictedBodies {
  readonly onCorrection = new Listeners<[netId: number, distance: number]>();
  private readonly input: Message;
  private readonly stage: Stage;
  private readonly physics: Physics;
  private readonly replica: Replica;
  private readonly seconds: number;
  private readonly bodies = new Map<number, PredictedBody>();
  private simulation: Simulation | undefined;

  constructor(replica: Replica, input: Message, stage: Stage) {
    const { physics, rate } = optionsOf(input);
    this.input = input;
    this.stage = stage;
    this.physics = physics as Physics;
    this.replica = replica;
    this.seconds = 1 / rate;
  }

  /**
   * Goes back to the world as the room had it. The room's world will also step for the `voided` inputs, which were made
   * for an earlier body, so this one does. Returns the controlled entity's predicted fields after that.
   */
  restart({ area, bodies: reported }: BodiesReport, state: Members, voided: number): Members {
    const { physics, replica, bodies } = this;
    if (this.simulation?.area !== area) this.close();
    const simulation = (this.simulation ??= new Simulation(physics.hooks, area, replica.report));
    const gone = new Map(bodies);
    for (const kind of physics.kinds) {
      for (const { entity, state } of reported[kind.shape.name]) {
        const body = bodies.get(entity) ?? new PredictedBody(replica, entity, kind);
        bodies.set(entity, body);
        simulation.bodies.set(entity, body.simulated);
        gone.delete(entity);
        body.restart(state);
      }
    }
    for (const [netId, body] of gone) {
      body.stopDrawing();
      bodies.delete(netId);
      simulation.remove(netId);
    }
    let after = state;
    for (let steps = Math.min(voided, 1 / this.seconds); steps > 0; steps--) after = this.step(after);
    return after;
  }

  /** Follows an input's step. It takes the controlled entity's predicted fields, and returns them as they become. */
  step(state: Members): Members {
    const own = this.bodies.get(this.replica.control.netId);
    own?.take(state);
    this.simulation?.step(this.seconds);
    return own?.give(state) ?? state;
  }

  /** After a report's replay. Returns how far that moved the controlled entity, if it is a body. */
  correct(lastTick: number, tick: number): number | undefined {
    const { report, control } = this.replica;
    const moved = new Map([...this.bodies].map(([netId, body]) => [netId, body.correct(lastTick, tick)]));
    for (const [netId, distance] of moved) if (distance !== undefined) this.onCorrection.call(report, netId, distance);
    return moved.has(control.netId) ? (moved.get(control.netId) ?? 0) : undefined;
  }

  draw(share: number, passedMs: number): void {
    for (const body of this.bodies.values()) {
      body.draw(this.stage, share, passedMs);
      this.stage.show(body, this.input);
    }
  }

  stopDrawing(): void {
    for (const body of this.bodies.values()) body.stopDrawing();
  }

  /** The next report starts afresh. */
  close(): void {
    this.stopDrawing();
    this.bodies.clear();
    this.simulation?.free();
    this.simulation = undefined;
  }
}
