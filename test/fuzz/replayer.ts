import { ClientRoom } from '../../client-sdk/room.ts';
import { Runtime } from '../../client-sdk/runtime.ts';
import { sameValue } from '../../src/codec/codec.ts';
import { readControl } from '../../src/protocol/control.ts';
import { CONTROL_PACKET } from '../../src/protocol/records.ts';
import { WireError } from '../../src/wire/errors.ts';
import { ByteReader } from '../../src/wire/reader.ts';

const ignore = () => {};

/** A real client with no socket. Unlike one in play, it stays connected after a packet that it refuses. */
export class Replayer {
  room: ClientRoom | undefined;
  /** All that its listeners have been told. */
  readonly told: string[] = [];
  readonly #runtime: Runtime;
  readonly #errors: unknown[] = [];
  readonly #listens: boolean;

  constructor(game, listens: boolean) {
    const log = { warn: ignore, error: (error) => this.#errors.push(error) };
    this.#runtime = new Runtime(game, { log, now: () => 0, after: () => ignore, dial: () => new Promise(ignore) });
    this.#listens = listens;
    this.#runtime.start().catch(ignore);
  }

  /** Returns false if the packet was refused. Anything but a `WireError` is a crash. */
  take({ channel, bytes }): boolean {
    const runtime = this.#runtime;
    try {
      if (channel === 'datagram') runtime.parts?.receiver.readDatagram(new ByteReader(bytes, 1));
      else if (bytes[0] === CONTROL_PACKET) runtime.control(this.readControl(bytes));
      else runtime.parts.receiver.readFrame(bytes);
      if (runtime.parts && !this.room) this.#open();
    } catch (error) {
      if (error instanceof WireError) return false;
      throw error;
    }
    if (this.#errors.length > 0) throw this.#errors[0];
    return true;
  }

  readControl(bytes: Uint8Array) {
    return readControl(bytes);
  }

  /** As when its socket has been replaced. */
  greet() {
    this.#runtime.hello();
  }

  /** Reads every field as a game would. */
  readAll() {
    for (const { roster, layout } of this.#runtime.parts?.replica.tables ?? []) {
      for (const handle of roster.entries) {
        if (!handle) continue;
        for (const view of [handle, this.#runtime.parts.timeline.viewOf(handle.$row)])
          for (const { name, kind } of layout.fields)
            void (kind === 'collection' ? [...(view[name] ?? [])] : view[name]);
      }
    }
  }

  /** All that it holds, as one flat list. */
  snapshot(): unknown[] {
    const { parts } = this.#runtime;
    if (!parts) return [];
    const { replica, clock, receiver } = parts;
    const held = [replica.tick, replica.latestTick, clock.tickMs, receiver.synced, receiver.place, this.told.length];
    for (const [slot, copy] of Object.entries(replica.bySlot))
      if (copy) held.push(slot, copy.slot, copy.generation, copy.rosterPlace);
    held.push([...replica.provisional.keys()].sort());
    for (const { roster, layout } of replica.tables) {
      for (const handle of roster.entries) {
        if (!handle) continue;
        const copy = handle.$row;
        held.push(
          copy.slot,
          copy.generation,
          copy.alive,
          copy.ownerId,
          copy.mine,
          copy.shared,
          copy.epoch,
          copy.leaving,
        );
        for (const { at, kind, width, motion, section } of layout.fields) {
          if (copy.hides(section)) continue;
          if (section.unreliable) held.push(replica.numbers[copy.at + section.tickAt]);
          if (kind === 'collection') held.push([...copy.objects[at].$entries()]);
          else if (kind === 'value') held.push(copy.objects[at]);
          // An entity that the room has not confirmed has no codes yet.
          else if (copy.enteredIn >= 0)
            for (let i = 0; i < (motion?.size ?? width); i++) held.push(replica.numbers[copy.at + at + i]);
        }
        held.push(copy.overrides?.size);
      }
    }
    return held;
  }

  #open() {
    this.#runtime.session.established();
    const room = new ClientRoom(this.#runtime);
    this.room = room;
    this.#runtime.inbox.open();
    room.onRefusal((refusal) => this.told.push(refusal.code));
    for (const { name, kind } of room.catalog.messages) if (kind === 'event') room.on(name, () => this.told.push(name));
    if (!this.#listens) return;
    for (const { name, shapes } of this.#runtime.parts.replica.tables) {
      if (!shapes.has(name)) continue;
      const tell = (what) => (entity, detail) => this.told.push(`${what} ${entity.$row.slot} ${detail}`);
      for (const hook of ['onChange', 'onTransfer', 'onLeave']) room.world[hook](name, tell(hook));
      room.world.onEnter(name, (entity) => {
        tell('onEnter')(entity);
        for (const field of entity.$row.table.layout.fields)
          if (field.kind === 'collection') entity[field.name]?.onChange(({ op }) => tell('edit')(entity, op));
      });
    }
  }
}

export const sameSnapshots = (a: unknown[], b: unknown[]): boolean => sameValue(a, b);
