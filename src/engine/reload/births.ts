import type { RoomModel } from '../../room/model.ts';
import type { Session } from '../../room/session.ts';
import type { AnyHandle } from '../../world/handle.ts';

/** What one run of `onCreate` or `onJoin` has made, with the listeners that it set off. */
export class Brood {
  readonly entities: AnyHandle[] = [];
  areas: string[] = [];
  /** The ids that its entities have stood for, by archetype, once it has been matched with an earlier run. */
  inherited: Record<string, number[]> | undefined;
}

/** Notes which hook makes each entity, and when. */
export class Births {
  readonly ofRoom = new Brood();
  /** Gets what is made now. */
  private current: Brood | undefined = this.ofRoom;
  private readonly model: RoomModel;
  private readonly ofPlayers = new WeakMap<Session, Brood>();
  private readonly ages = new WeakMap<AnyHandle, number>();
  private count = 0;

  /** Before the game has added a listener. `onPlayer` hears of a joining player ahead of the game. */
  constructor(model: RoomModel, onPlayer: (session: Session) => void) {
    const { store, sessions, listeners, scopes } = model;
    this.model = model;
    for (const table of store.tables) {
      listeners.onCreate(table, (entity) => {
        const slot = store.slotOf(entity);
        const holder = sessions.ownerAt(slot) ?? scopes.at(slot).$holder;
        this.ages.set(entity, ++this.count);
        if (holder?.slot === slot) {
          this.current = this.of(holder);
          onPlayer(holder);
        }
        if (sessions.isPlayerOrCharacter(slot)) return;
        // After an `await` in `onJoin`, only what is made for the player can be told from the rest of the game's work.
        (this.current ?? (holder?.state === 'joining' ? this.of(holder) : undefined))?.entities.push(entity);
      });
    }
  }

  of(session: Session): Brood {
    let brood = this.ofPlayers.get(session);
    if (!brood) this.ofPlayers.set(session, (brood = new Brood()));
    return brood;
  }

  /** Higher for a younger one. */
  ageOf(entity: AnyHandle): number {
    return this.ages.get(entity) ?? 0;
  }

  /** `onCreate` has finished. */
  endCreation(): void {
    this.ofRoom.areas = [...this.model.scopes.world.$children.keys()];
    this.current = undefined;
  }

  /** What `run` makes goes to this brood. */
  during<Result>(brood: Brood, run: () => Result): Result {
    const areas = this.model.scopes.world.$children;
    const before = new Set(areas.keys());
    this.current = brood;
    try {
      return run();
    } finally {
      this.current = undefined;
      brood.areas.push(...[...areas.keys()].filter((name) => !before.has(name)));
    }
  }
}
