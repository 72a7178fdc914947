import { type Codec, loadValue, type Members } from '../codec/codec.ts';
import type { InputsPacket } from '../protocol/client-packets.ts';
import type { MessageLayout } from '../protocol/layout.ts';
import type { Connection } from '../room/connection.ts';
import type { RoomModel } from '../room/model.ts';
import type { Session } from '../room/session.ts';
import { optionsOf } from '../shape/input.ts';
import type { Message } from '../shape/messages.ts';
import type { FieldToken } from '../shape/shapes.ts';
import { Stepper } from '../shape/step.ts';
import type { AnyHandle } from '../world/handle.ts';
import type { Makings } from './makings.ts';
import { SharedField } from './shared-field.ts';
import { ShownWorld, type StepWorldParts } from './step-world.ts';

export type SteeringParts = StepWorldParts &
  Pick<RoomModel, 'game' | 'time' | 'reporter'> & { readonly makings: Makings };

const sharedFields = new WeakMap<Session, Map<FieldToken, SharedField>>();

/** Undefined unless another input predicts the field too. */
function sharedField({ game, time }: SteeringParts, session: Session, token: FieldToken): SharedField | undefined {
  if (game.model.messages.filter(({ message }) => message.options.predicts?.includes(token)).length < 2)
    return undefined;
  const fields = sharedFields.get(session) ?? new Map<FieldToken, SharedField>();
  if (!fields.has(token)) sharedFields.set(session, fields.set(token, new SharedField(time)));
  return fields.get(token);
}

/** The body that one client steers with one input, and its step. */
export class Steering {
  readonly layout: MessageLayout;
  private readonly parts: SteeringParts;
  private readonly connection: Connection;
  private readonly session: Session;
  private readonly message: Message;
  private readonly world: ShownWorld;
  private readonly stepper: Stepper;
  private readonly fields: readonly { readonly token: FieldToken; readonly shared: SharedField | undefined }[];
  /** The latest term that the client has sent inputs for, and the lowest of their numbers. */
  private heardTerm = 0;
  private firstOfTerm = 0;

  constructor(parts: SteeringParts, connection: Connection, layout: MessageLayout) {
    const { session } = connection;
    this.parts = parts;
    this.connection = connection;
    this.session = session;
    this.layout = layout;
    this.message = parts.game.model.messages[layout.index].message;
    this.world = new ShownWorld(parts, connection);
    this.stepper = new Stepper(this.message, this.world);
    this.fields = optionsOf(this.message).predicts.map((token) => ({
      token,
      shared: sharedField(parts, session, token),
    }));
  }

  /** Counts the changes of body. */
  get term(): number {
    return this.parts.control.termOf(this.session)?.number ?? 0;
  }

  /** Null if the player controls nothing of this input's shape, or has changed body since their client was last told. */
  get body(): AnyHandle | null {
    const { control } = this.parts;
    const body = control.bodyOf(this.session);
    const term = control.termOf(this.session);
    return body?.is(optionsOf(this.message).controls) && (!term || term.body === body) ? body : null;
  }

  /** The body's predicted fields, in stored form. Undefined if there is none. */
  get state(): Members | undefined {
    const { body } = this;
    return body ? this.stateOf(body) : undefined;
  }

  /** Notes which body the packet's inputs were made for. */
  receive({ term, first }: InputsPacket): void {
    if (term !== this.term) return;
    this.firstOfTerm = term === this.heardTerm ? Math.min(this.firstOfTerm, first) : first;
    this.heardTerm = term;
  }

  /** Runs the client's input of this number, or with 0 one that the room made up. Returns false if it was for no body here. */
  step(input: Members, number: number): boolean {
    const { body } = this;
    if (!body || (number > 0 && (this.heardTerm !== this.term || number < this.firstOfTerm))) return false;
    try {
      const before = this.stateOf(body, true);
      this.commit(body, before, this.stepper.run(before, input), number === 0);
      for (const made of this.stepper.made)
        this.parts.makings.make({ connection: this.connection, message: this.layout, key: number }, made);
    } catch (error) {
      this.parts.reporter.report(error);
    }
    return true;
  }

  /** With `isLive`, each vector is the body's own view, which serves a step and saves a copy. */
  private stateOf(body: AnyHandle, isLive = false): Members {
    const { context } = this.parts.store;
    const state: Members = {};
    for (const { token } of this.fields) {
      const value = body[this.world.nameOf(body, token) as string];
      const { is } = token.definition.codec as Codec;
      state[token.name] = isLive && is.axes ? value : is.store(value, token.name, context);
    }
    return state;
  }

  private commit(body: AnyHandle, before: Members, after: Members, isIdle: boolean): void {
    const seconds = 1 / optionsOf(this.message).rate;
    for (const { token, shared } of this.fields) {
      const value = after[token.name];
      if (Object.is(value, before[token.name]) || shared?.allows(this.message, this.term, seconds, isIdle) === false)
        continue;
      const name = this.world.nameOf(body, token) as string;
      body[name] = loadValue(token.definition.codec as Codec, value, this.parts.store.entityOf);
    }
  }
}
