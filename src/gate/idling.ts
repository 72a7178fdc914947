import type { Members } from '../codec/codec.ts';
import { defaultOf } from '../shape/defaults.ts';
import type { Payload } from '../shape/messages.ts';
import { validate } from '../shape/schema.ts';
import { hurryOf } from './input-queue.ts';

/** A shorter gap is taken for jitter or a slow frame, and its inputs are waited for. */
const GRACE_SECONDS = 0.5;
/** Each input makes up for this much of a missed step, so a client can slow its own time by no more. */
const FORGIVEN = 0.1;
/** How often a body at rest is stepped, in case something that its step reads has moved. */
const PROBE_SECONDS = 0.25;

/** Each field's default, as a step would get it. One that its own check refuses keeps its last value, so needs one. */
export function defaultInput({ codecs, definitions, schemas }: Payload, last: Members): Members | undefined {
  const input: Members = {};
  for (const name in codecs)
    input[name] = defaultOf({ kind: 'stored', codec: codecs[name], initial: definitions[name]?.initial });
  for (const [name, schema] of schemas) {
    const outcome = validate(schema, input[name]);
    if (outcome.issues && !(name in last)) return undefined;
    input[name] = outcome.issues ? last[name] : outcome.value;
  }
  return input;
}

/** Says when the room steps without a client's inputs. It counts steps missed, so a trickle of inputs stops no clock. */
export class Idling {
  /** How many idle steps are still to be run on this tick. */
  due = 0;
  private readonly rate: number;
  private state: 'steered' | 'idle' | 'resting' = 'steered';
  private missed = 0;

  constructor(rate: number) {
    this.rate = rate;
  }

  /** `inputs` and `surplus` are the queue's for this tick. `atRest` says that the last tick changed nothing. */
  beginTick(inputs: number, surplus: number, atRest: boolean, isConnected: boolean): void {
    const { rate } = this;
    if (inputs > 0 && this.state === 'resting') this.missed = 0;
    if (inputs > 0) this.state = 'steered';
    this.missed = Math.max(0, this.missed - surplus - inputs * FORGIVEN);
    this.due = 0;
    if (surplus >= 0) return;
    if (this.state === 'resting') {
      if (atRest && this.missed < rate * PROBE_SECONDS) return;
      this.missed = -surplus;
    } else if (this.state === 'steered' && isConnected && this.missed <= rate * GRACE_SECONDS) {
      return;
    }
    this.state = 'idle';
    this.due = Math.min(Math.floor(this.missed), hurryOf(-surplus) - surplus);
  }

  /** Its client is given time to hear of a new body, and to start steering it. */
  restart(): void {
    this.state = 'steered';
    this.missed = 0;
  }

  noteStep(changed: boolean): void {
    this.due--;
    this.missed--;
    if (changed) return;
    this.state = 'resting';
    this.due = this.missed = 0;
  }
}
