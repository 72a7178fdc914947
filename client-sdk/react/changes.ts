import { type Unsubscribe, unsubscribeAll } from '../../src/world/listeners.ts';
import type { ClientRoom } from '../room.ts';

/**
 * Says when anything in a room may read otherwise. It does not say what: a selector follows references, and reads
 * positions that move with no change, so only running it again tells. Decoding keeps no track of fields for it.
 */
export class Changes {
  /** Differs whenever the room may, for as long as anybody is subscribed. */
  version = 0;
  private readonly room: ClientRoom;
  private readonly listeners = new Set<() => void>();
  private detach: Unsubscribe | undefined;
  private isDue = false;

  constructor(room: ClientRoom) {
    this.room = room;
  }

  readonly subscribe = (listener: () => void): Unsubscribe => {
    this.detach ??= this.attach();
    this.listeners.add(listener);
    return () => {
      this.listeners.delete(listener);
      if (this.listeners.size > 0) return;
      this.detach?.();
      this.detach = undefined;
    };
  };

  private attach(): Unsubscribe {
    const { onActivity, onStatus, onChannel, subscriptions } = this.room.runtime;
    const listen = (signal: { add(run: () => void): Unsubscribe }): Unsubscribe => signal.add(this.note);
    this.version++;
    return unsubscribeAll([
      ...[onActivity, onStatus, onChannel].map(listen),
      // For what the game itself creates, writes and deletes.
      subscriptions.add(({ replica }) =>
        unsubscribeAll(replica.tables.flatMap((table) => [table.onEnter, table.onChange, table.onLeave].map(listen))),
      ),
    ]);
  }

  /** Listeners hear once the packet, or the game's own code, has run to its end. */
  private readonly note = (): void => {
    this.version++;
    if (this.isDue) return;
    this.isDue = true;
    queueMicrotask(() => {
      this.isDue = false;
      this.version++;
      for (const listener of [...this.listeners]) listener();
    });
  };
}

const byRoom = new WeakMap<ClientRoom, Changes>();

export function changesOf(room: ClientRoom): Changes {
  if (!byRoom.has(room)) byRoom.set(room, new Changes(room));
  return byRoom.get(room) as Changes;
}
