import type { Members } from '../../src/codec/codec.ts';
import { ValueError } from '../../src/codec/errors.ts';
import type { Message } from '../../src/shape/messages.ts';
import { type Entity, Stepper, type StepWorld } from '../../src/shape/step.ts';
import type { InputAck } from '../replica/frame-sink.ts';
import type { Handle } from '../replica/row.ts';
import type { LoggedInput } from './input-log.ts';
import type { PredictedBodies } from './predicted-bodies.ts';
import type { PredictionHost } from './prediction.ts';

/** A step reads the newest state, which is the nearest that a client has to what the room's step will read. */
const worldOf = ({ replica, area }: PredictionHost): StepWorld => ({
  area,
  codecContext: replica.context,
  body: () => replica.entityOf(replica.control.netId) as Entity | null,
  find: (netId) => replica.entityOf(netId) as Entity | null,
  query: ({ name }) =>
    replica.tables.flatMap(({ shapes, roster }) => (shapes.has(name) ? roster.entries.filter(Boolean) : [])) as never,
  nameOf: (entity, token) => (entity as unknown as Handle).$row.table.fieldOf.get(token)?.name,
});

/** The predicted state of one body, in stored form: the room's last word, and the inputs since. */
export class Forecast {
  state: Members;
  /** When a new step last changed each field. */
  readonly movedAt: Record<string, number> = {};
  private readonly host: PredictionHost;
  private readonly message: Message;
  private readonly stepper: Stepper;
  private readonly bodies: PredictedBodies | undefined;

  constructor(host: PredictionHost, message: Message, state: Members, bodies: PredictedBodies | undefined) {
    this.bodies = bodies;
    this.host = host;
    this.message = message;
    this.state = state;
    this.stepper = new Stepper(message, worldOf(host));
  }

  /** Runs a new input. It throws what the step does. */
  advance(entry: LoggedInput): void {
    const before = this.state;
    this.step(entry, false);
    for (const name in before) if (before[name] !== this.state[name]) this.movedAt[name] = this.host.now();
    this.host.guesses?.stepped(this.message, entry.number, this.stepper.made);
  }

  /** Starts again from a state of the room's, and replays the inputs since. `made` counts those for other bodies too. */
  restart({ state, bodies }: InputAck, entries: readonly LoggedInput[], made: number): void {
    this.state = state;
    if (bodies && this.bodies) this.state = this.bodies.restart(bodies, state, made - entries.length);
    for (const entry of entries) this.step(entry, true);
  }

  /** As in the room, one that fails changes nothing. */
  private step(entry: LoggedInput, isReplay: boolean): void {
    entry.predicted = this.state;
    try {
      entry.predicted = this.state = this.stepper.run(this.state, entry.input);
    } catch (error) {
      this.stepper.made = [];
      // A value that is bad for a moment must not end the game's loop.
      if (error instanceof ValueError) this.host.warn(`A step was skipped: ${error.message}`);
      else if (isReplay) this.host.replica.report(error);
      else throw error;
    } finally {
      if (this.bodies) entry.predicted = this.state = this.bodies.step(this.state);
    }
  }
}
