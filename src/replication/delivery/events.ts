import { loadValue, writeValue } from '../../codec/codec.ts';
import { Entry, MOST_ENTRY_BYTES } from '../../protocol/datagrams.ts';
import { Note, noteByte } from '../../protocol/records.ts';
import type { Connection } from '../../room/connection.ts';
import type { QueuedMessage } from '../../room/message-queue.ts';
import type { RoomModel } from '../../room/model.ts';
import { checkOutgoing } from '../../room/outgoing.ts';
import type { Session } from '../../room/session.ts';
import { demandInCatalog } from '../../shape/catalog.ts';
import type { Message } from '../../shape/messages.ts';
import { ByteWriter } from '../../wire/writer.ts';
import type { FindRecipients, Recipients, Route } from './recipients.ts';
import type { Viewers } from './viewers.ts';

type Parts = Pick<RoomModel, 'game' | 'layout' | 'store' | 'time'> & {
  readonly recipients: Recipients;
  readonly viewers: Viewers;
  connectionOf(session: Session): Connection | undefined;
};

interface Emitted {
  readonly message: QueuedMessage;
  readonly unreliable: boolean;
  readonly recipients: FindRecipients;
}

/** Encodes each event once, and queues it after the tick's state. */
export class Events {
  private readonly parts: Parts;
  private readonly writer = new ByteWriter();
  private emitted: Emitted[] = [];

  constructor(parts: Parts) {
    this.parts = parts;
  }

  emit(event: Message, payload: unknown, route: Route): void {
    const { game, layout, store } = this.parts;
    demandInCatalog(game, event);
    if (event.kind !== 'event') throw new TypeError(`${event.name} is not an event`);
    const { fields, index, description } =
      layout.messages[game.model.messages.findIndex(({ message }) => message === event)];
    const stored = fields.is.store(checkOutgoing(event.payload, payload, event.name), event.name, store.context);
    const about: number[] = [];
    loadValue(fields, stored, (netId) => about.push(netId));
    const recipients = this.parts.recipients.of(route);
    if (typeof route === 'object' && 'seeing' in route) about.push(route.seeing.netId);

    writeValue(this.writer.u8(0).varUInt(index), fields, stored, store.context);
    const bytes = this.writer.take();
    const unreliable = description.unreliable && bytes.length <= MOST_ENTRY_BYTES;
    bytes[0] = unreliable ? Entry.event : noteByte(Note.event);
    store.undoLog.keepEnd(this.emitted);
    this.emitted.push({ message: { bytes, about, handled: null }, unreliable, recipients });
  }

  queueAll(): void {
    const { emitted } = this;
    if (emitted.length === 0) return;
    this.emitted = [];
    for (const { message, unreliable, recipients } of emitted) {
      for (const session of recipients()) {
        const connection = this.parts.connectionOf(session);
        if (connection && unreliable) this.queueUnreliable(connection, message);
        else connection?.sendEvent(message, this.parts.time.tick);
      }
    }
  }

  private queueUnreliable(connection: Connection, message: QueuedMessage): void {
    const viewer = this.parts.viewers.at(connection.session.slot);
    if (message.about.length === 0) {
      connection.sendUnreliably(message.bytes);
    } else if (viewer?.state === 'inStep') {
      connection.sendUnreliably(message.bytes);
      // The client holds the event back until it has this tick's frame.
      viewer.awaitTick();
    } else if (connection.messages.unaskedBytes < connection.downlink.capacity) {
      // It may lack the entity, which only a reliable message can wait for. One that would wait long is lost instead.
      const bytes = message.bytes.with(0, noteByte(Note.event));
      connection.sendEvent({ ...message, bytes }, this.parts.time.tick);
    }
  }
}
