import type { MessageLayout } from '../../src/protocol/layout.ts';
import type { Place } from '../../src/protocol/notes.ts';
import type { Refusal } from '../../src/protocol/refusal.ts';
import type { Copy } from './copy.ts';

/** Where a packet's mail goes. Payloads are in stored form. */
export interface Mailbox {
  event(message: MessageLayout, payload: unknown, tick: number): void;
  reply(call: number, payload: unknown): void;
  refusedCall(call: number, refusal: Refusal): void;
  refused(subject: string, refusal: Refusal): void;
  inputAck(message: MessageLayout, applied: number, state: unknown, tick: number): void;
  synced(): void;
  // These two come before the frame's state is put in place, and must run none of the game's code.
  place(place: Place): void;
  /** The room confirmed an entity that this client created. */
  adopted(copy: Copy): void;
}
