import type { MessageLayout } from '../../src/protocol/layout.ts';
import type { Place } from '../../src/protocol/notes.ts';
import type { Refusal } from '../../src/protocol/refusal.ts';

/** Takes what a packet holds besides state. Payloads are in stored form. */
export interface FrameSink {
  event(message: MessageLayout, payload: unknown, tick: number): void;
  reply(call: number, payload: unknown): void;
  refusedCall(call: number, refusal: Refusal): void;
  refused(subject: string, refusal: Refusal): void;
  inputAck(message: MessageLayout, applied: number, state: unknown, tick: number): void;
  synced(): void;
  /** This comes before any listener, and must run none of the game's code. */
  place(place: Place): void;
}
