import type { Game } from '../../src/shape/catalog.ts';
import type { Unsubscribe } from '../../src/world/listeners.ts';
import type { Closure, Status } from '../connection/session.ts';
import type { ClientRoom } from '../room.ts';

/** One try at being in a room. Another key is another try. */
export interface Wish<G extends Game> {
  readonly key: string;
  open(): Promise<ClientRoom<G>>;
}

export interface SeatState<G extends Game> {
  readonly key: string;
  readonly status: Status | 'failed';
  readonly room?: ClientRoom<G>;
  readonly error?: Error & { readonly code?: string | number };
  readonly closure?: Closure;
}

/** A server that does not answer must not keep the page from joining another. */
const PATIENCE_MS = 2000;

/** Seats that the page is giving up. The component that joins next is often not the one that left. */
const departures = new Set<Promise<unknown>>();

function depart<G extends Game>(entry: Promise<ClientRoom<G> | undefined>): void {
  const gone = new Promise<void>((resolve) => {
    const timer = setTimeout(resolve, PATIENCE_MS);
    const done = (): void => {
      clearTimeout(timer);
      resolve();
    };
    entry.then((room) => room?.leave()).then(done, done);
  });
  departures.add(gone);
  void gone.then(() => departures.delete(gone));
}

/** Keeps a component in the room that it wishes for, and in no other. */
export class Seat<G extends Game> {
  private state: SeatState<G> | undefined;
  private readonly listeners = new Set<() => void>();
  private wish: Wish<G> | undefined;
  private taken: { readonly key: string; entry?: Promise<ClientRoom<G> | undefined> } | undefined;

  readonly read = (): SeatState<G> | undefined => this.state;

  readonly subscribe = (listener: () => void): Unsubscribe => {
    this.listeners.add(listener);
    return () => void this.listeners.delete(listener);
  };

  /** It acts a moment later, since StrictMode and Fast Refresh take back an effect and run it again at once. */
  want(wish: Wish<G> | undefined): void {
    this.wish = wish;
    queueMicrotask(() => this.settle());
  }

  private settle(): void {
    const { wish, taken } = this;
    if (wish?.key === taken?.key) return;
    if (taken?.entry) depart(taken.entry);
    this.taken = wish && { key: wish.key };
    this.show(undefined);
    if (wish && this.taken) this.taken.entry = this.enter(wish, this.taken);
  }

  private async enter({ key, open }: Wish<G>, taken: object): Promise<ClientRoom<G> | undefined> {
    // Components that were unmounted in the same render may not have settled yet.
    await undefined;
    await Promise.all(departures);
    if (this.taken !== taken) return undefined;
    const show = (state: Omit<SeatState<G>, 'key'>): unknown => this.taken === taken && this.show({ key, ...state });
    try {
      const room = await open();
      const update = (): unknown => show({ room, status: room.status, closure: room.session.closure });
      room.onStatus(update);
      update();
      return room;
    } catch (thrown) {
      show({
        status: 'failed',
        error: thrown instanceof Error ? thrown : new Error(String(thrown), { cause: thrown }),
      });
      return undefined;
    }
  }

  private show(state: SeatState<G> | undefined): void {
    this.state = state;
    for (const listener of this.listeners) listener();
  }
}
