import type { Members } from '../../src/codec/codec.ts';
import type { Welcome } from '../../src/protocol/control.ts';
import type { MessageLayout } from '../../src/protocol/layout.ts';
import { optionsOf } from '../../src/shape/input.ts';
import type { Message } from '../../src/shape/messages.ts';
import type { Unsubscribe } from '../../src/world/listeners.ts';
import type { Session } from '../connection/session.ts';
import type { Timeline } from '../drawn/timeline.ts';
import type { Guesses } from '../making/guesses.ts';
import type { Outbox } from '../outbox/outbox.ts';
import type { InputAck } from '../replica/frame-sink.ts';
import type { Replica } from '../replica/replica.ts';
import { Drawing } from './drawing.ts';
import { MismatchReports } from './mismatch-reports.ts';
import type { Prediction, PredictionHost } from './prediction.ts';
import { Predictor } from './predictor.ts';

/** What a room's predictors need of its client. */
export interface Surroundings {
  readonly replica: Replica;
  readonly session: Session;
  readonly outbox: Outbox;
  readonly timeline: Timeline;
  readonly guesses: Guesses | undefined;
  readonly welcome: Welcome;
  area(): string | null;
  wake(): void;
}

/** Follows a client from room to room. */
interface Rooms {
  readonly target: { readonly predictors: Predictors | undefined };
  add(attach: (parts: Rooms['target']) => Unsubscribe): Unsubscribe;
}

/** A predictor for each of the game's inputs, in one room. */
export class Predictors {
  readonly all: readonly Predictor[];

  constructor(inputs: readonly Message[], surroundings: Surroundings) {
    const { replica, session, outbox, timeline, guesses, welcome, area, wake } = surroundings;
    const host: PredictionHost = {
      replica,
      stream: outbox.stream,
      guesses,
      reports: welcome.mismatches && new MismatchReports(session),
      area,
      wake,
      now: () => session.dialer.now(),
      send: (packet, unreliably) => session.sendPacket(packet, unreliably),
      warn: (message) => session.log.warn(message),
      get connected() {
        return session.status === 'connected' && outbox.stream.state !== 'closed';
      },
      get datagramsWork() {
        return session.datagramsWork;
      },
    };
    const drawing = new Drawing(
      host,
      timeline,
      inputs.flatMap((input) => optionsOf(input).riders ?? []),
    );
    this.all = inputs.map(
      (input) => new Predictor(host, replica.messages.get(input.name) as MessageLayout, input, drawing),
    );
    outbox.stream.beforeMessage = () => {
      for (const { active, log } of this.all) if (active) log.send(host.now(), false);
    };
  }

  get isIdle(): boolean {
    return this.all.every((each) => each.isIdle);
  }

  named(name: string): Predictor {
    return this.all.find(({ message }) => message.name === name) as Predictor;
  }

  /** The room may have inputs that this client lacks. */
  acknowledge(message: MessageLayout, ack: InputAck): void {
    this.named(message.name)?.acknowledge(ack);
  }

  flush(now: number): void {
    for (const each of this.all) each.flush(now);
  }

  reset(): void {
    for (const each of this.all) each.reset();
  }

  /** The client has left this room. */
  close(): void {
    for (const each of this.all) each.bodies?.close();
  }

  /** One object for the game to keep, over each room's predictor. In a room where it has no body, it holds the last state. */
  lasting(name: string, rooms: Rooms): Prediction<Members, Members> {
    const here = ({ predictors } = rooms.target): Predictor => (predictors as Predictors).named(name);
    let last = here();
    const current = (): Predictor => (last = here().active ? here() : last);
    return {
      update(input) {
        here().update(input);
        return current().state;
      },
      get state() {
        return current().state;
      },
      get active() {
        return here().active;
      },
      get correction() {
        return current().correction;
      },
      onMismatch: (listener) => rooms.add((parts) => here(parts).mismatches.listeners.add(listener)),
      onCorrection: (listener) => rooms.add((parts) => here(parts).bodies?.onCorrection.add(listener) ?? (() => {})),
    };
  }
}
