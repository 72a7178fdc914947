import type { MessageLayout } from '../../src/protocol/layout.ts';
import type { MadeNote } from '../../src/protocol/made.ts';
import type { Place } from '../../src/protocol/notes.ts';
import type { Refusal } from '../../src/protocol/refusal.ts';
import type { BodiesReport } from '../../src/shape/physics.ts';

/** The predicted fields of the body of one term of control, after the input numbered `applied`. */
export interface InputAck {
  readonly term: number;
  readonly applied: number;
  readonly state: Record<string, unknown>;
  readonly bodies: BodiesReport | undefined;
  readonly tick: number;
}

/** Takes what a packet holds besides state. Payloads are in stored form. */
export interface FrameSink {
  event(message: MessageLayout, payload: unknown, tick: number): void;
  /** Returns whether this client has shown it already. `event` is the name of the one that the note has, if any. */
  made(note: MadeNote, tick: number, event?: string): boolean;
  reply(call: number, payload: unknown): void;
  refusedCall(call: number, refusal: Refusal): void;
  refused(subject: string, refusal: Refusal): void;
  inputAck(message: MessageLayout, ack: InputAck): void;
  synced(): void;
  /** This comes before any listener, and must run none of the game's code. */
  place(place: Place): void;
}
