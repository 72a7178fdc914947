import { loadValue, writeValue } from '../codec/codec.ts';
import type { MessageLayout } from '../protocol/layout.ts';
import { MadeKind, writeMade } from '../protocol/made.ts';
import { Refusal } from '../protocol/refusal.ts';
import type { Connection } from '../room/connection.ts';
import type { QueuedMessage } from '../room/message-queue.ts';
import type { RoomModel } from '../room/model.ts';
import type { Made } from '../shape/making.ts';
import type { Message } from '../shape/messages.ts';
import type { Archetype } from '../shape/shapes.ts';
import { ByteWriter } from '../wire/writer.ts';
import type { AnyHandle } from '../world/handle.ts';

/** The ways in which the game itself creates and emits. */
export interface Makers {
  create(archetype: Archetype, values: object, options: { scope: unknown }): AnyHandle;
  emit(event: Message, payload: unknown, route: object): void;
}

/** The input or the message that something is made for. */
export interface Cause {
  readonly connection: Connection;
  readonly message: MessageLayout;
  /** An input's number, or a message's count in the reliable stream. 0 for an idle step, which nobody has predicted. */
  readonly key: number;
}

type Parts = Pick<RoomModel, 'game' | 'layout' | 'store' | 'time' | 'control' | 'scopes'>;

/** Makes the entities and events that a client may have predicted, and tells it which they are. It takes nothing from it. */
export class Makings {
  private readonly parts: Parts;
  private readonly makers: Makers;
  private readonly writer = new ByteWriter();
  private readonly notes: [Connection, QueuedMessage][] = [];

  constructor(parts: Parts, makers: Makers) {
    this.parts = parts;
    this.makers = makers;
  }

  /** Returns the entity, if it is one. */
  make(cause: Cause, { what, values }: Made): AnyHandle | undefined {
    // After an await. With no scope to go by, what it made would be shown to everyone.
    if (cause.connection.session.isOver) throw new Refusal('left', 'The player has left');
    if (what.kind === 'archetype') return this.spawn(cause, what as Archetype, values);
    this.emit(cause, what as Message, values);
    return undefined;
  }

  /** Nothing more will be made for it. */
  end(cause: Cause): void {
    this.begin(cause, MadeKind.end);
    this.keep(cause, []);
  }

  /** As the tick ends, when no handler can fail any more. */
  send(): void {
    if (this.notes.length === 0) return;
    for (const [connection, note] of this.notes.splice(0)) connection.sendEvent(note, this.parts.time.tick);
  }

  /** It is the server's, since an owner could give it up, or write to it. */
  private spawn(cause: Cause, archetype: Archetype, values: object): AnyHandle {
    const { layout, control, scopes } = this.parts;
    const { session } = cause.connection;
    const scope = control.bodyOf(session)?.scope ?? scopes.areaOf(session) ?? null;
    const entity = this.makers.create(archetype, values, { scope });
    // A listener may have deleted it, which is a refusal.
    if (cause.key === 0 || !entity.exists) return entity;
    const index = layout.archetypes.findIndex(({ name }) => name === archetype.name);
    this.begin(cause, MadeKind.spawn, index, entity.netId);
    this.keep(cause, [entity.netId]);
    return entity;
  }

  private emit(cause: Cause, event: Message, payload: object): void {
    const { game, layout, store, control, scopes } = this.parts;
    const { session } = cause.connection;
    const body = control.bodyOf(session);
    const others = body ? { seeing: body } : { scope: scopes.areaOf(session) ?? null };
    this.makers.emit(event, payload, { ...others, except: cause.key === 0 ? null : session.player });
    if (cause.key === 0) return;
    const { fields, index } = layout.messages[game.model.messages.findIndex(({ message }) => message === event)];
    const stored = fields.is.store(payload, event.name, store.context);
    const about: number[] = [];
    loadValue(fields, stored, (netId) => about.push(netId));
    this.begin(cause, MadeKind.event);
    writeValue(this.writer.varUInt(index), fields, stored, store.context);
    this.keep(cause, about);
  }

  private begin({ message, key }: Cause, kind: number, archetype = 0, netId = 0): void {
    this.writer.at = 0;
    writeMade(this.writer, { message: message.index, key, kind, archetype, netId });
  }

  private keep({ connection }: Cause, about: readonly number[]): void {
    this.parts.store.undoLog.keepEnd(this.notes);
    this.notes.push([connection, { bytes: this.writer.take(), about, handled: null }]);
  }
}
