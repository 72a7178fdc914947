// What a game sees of prediction, and what prediction needs of a client. Nothing here exists at run time.

import type { Members } from '../../src/codec/codec.ts';
import type { InputsPacket } from '../../src/protocol/client-packets.ts';
import type { FieldLayout } from '../../src/protocol/layout.ts';
import type { Message } from '../../src/shape/messages.ts';
import type { FieldToken } from '../../src/shape/shapes.ts';
import type { Unsubscribe } from '../../src/world/listeners.ts';
import type { Guesses } from '../making/guesses.ts';
import type { ReliableStream } from '../outbox/stream.ts';
import type { Replica } from '../replica/replica.ts';
import type { Row } from '../replica/row.ts';
import type { MismatchReports } from './mismatch-reports.ts';

/** A field that the room found otherwise than it was predicted, after the same input. */
export type Mismatch<Input, State> = {
  [Field in keyof State]: {
    readonly field: Field;
    /** The last input that the room had run, and its number on this connection. */
    readonly input: Input;
    readonly number: number;
    readonly predicted: State[Field];
    readonly actual: State[Field];
  };
}[keyof State];

/** What a player controls, run ahead of the server. */
export interface Prediction<Input, State> {
  /** Call it once a frame with what the player is pressing. It returns the state to draw. */
  update(input: Input): Readonly<State>;
  /** The predicted state as of the last `update`, with corrections smoothed over. */
  readonly state: Readonly<State>;
  /** Whether the player controls something that this input steers. If not, `update` does nothing. */
  readonly active: boolean;
  /** How far the last word from the server moved the prediction. */
  readonly correction: number;
  /** Hears of each field that was predicted wrongly by more than rounding. */
  onMismatch(listener: (mismatch: Mismatch<Input, State>) => void): Unsubscribe;
  /** With physics: hears how far each word from the server moved each body. A teleport is no correction. */
  onCorrection(listener: (netId: number, distance: number) => void): Unsubscribe;
}

/** An entity that is drawn ahead of the render time. */
export interface Predicted {
  /** Undefined once it is no longer predicted. */
  readonly body: Row | undefined;
  readonly tokens: readonly FieldToken[];
  /** The values to draw, by the tokens' names. */
  readonly state: Members;
  /** When a new step last changed each of them. */
  readonly movedAt: Readonly<Record<string, number>>;
}

/** Where a predicted entity is drawn among the others. */
export interface Stage {
  /** After an `update` of this input has changed its state. */
  show(predicted: Predicted, input: Message): void;
  /** Where a field of a new one has been drawn until now. */
  before(row: Row, field: FieldLayout): unknown;
}

export interface PredictionHost {
  readonly replica: Replica;
  readonly stream: Pick<ReliableStream, 'lastMessage' | 'awaited'>;
  readonly guesses: Guesses | undefined;
  /** In a room that has asked for them. */
  readonly reports: MismatchReports | undefined;
  readonly connected: boolean;
  readonly datagramsWork: boolean;
  now(): number;
  area(): string | null;
  send(packet: InputsPacket, unreliably: boolean): void;
  warn(message: string): void;
  wake(): void;
}
