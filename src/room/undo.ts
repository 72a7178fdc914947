import { Refusal } from '../protocol/refusal.ts';
import { type AnyHandle, Handle } from '../world/handle.ts';
import { outcomeOf } from '../world/settled.ts';
import type { EntityStore } from '../world/store.ts';
import type { UndoLog } from '../world/undo-log.ts';
import type { Entities } from './entities.ts';
import type { EntityListeners, Heard } from './entity-listeners.ts';
import type { Ownership } from './ownership.ts';
import type { Sessions } from './sessions.ts';

interface Parts {
  readonly store: EntityStore;
  readonly sessions: Sessions;
  readonly listeners: EntityListeners;
  readonly ownership: Ownership;
  readonly entities: Entities;
}

/** A game throws a `Refusal` on purpose. That of a full room comes from `create`, in the middle of the game's work. */
const isFault = (error: unknown): boolean => !(error instanceof Refusal) || error.code === 'entityLimit';

/** Runs a game's code so that, if it fails, the world is as it was and listeners know that. */
export class Undo {
  private readonly parts: Parts;
  private readonly log: UndoLog;

  constructor(parts: Parts) {
    this.parts = parts;
    this.log = parts.store.undoLog;
  }

  /** What the game's code does now may yet be undone. */
  get isAttempting(): boolean {
    return this.log.isOpen;
  }

  /** Makes the attempts in `run` cheaper, and the writes between them a little dearer. */
  inARow(run: () => void): void {
    this.log.standBy();
    try {
      run();
    } finally {
      this.log.standDown();
    }
  }

  /**
   * Returns or throws what `run` does. Its changes are undone first if it throws a failure, or returns a promise that
   * is already rejected with one. Attempts may nest. No tick may end during one, and no player join or be removed.
   */
  attempt<Result>(run: () => Result, isFailure: (error: unknown) => boolean = isFault): Result {
    const { log } = this;
    const { listeners } = this.parts;
    const heard = listeners.heardCount;
    const mark = log.open();
    let result: Result;
    try {
      try {
        result = run();
      } catch (error) {
        if (isFailure(error)) this.takeBack(mark, heard);
        throw error;
      }
      if (result instanceof Promise && log.hasStepsSince(mark)) {
        const { state, value } = outcomeOf(result);
        if (state === 'rejected' && isFailure(value)) this.takeBack(mark, heard);
      }
      return result;
    } finally {
      log.close();
      if (!log.isOpen) listeners.forgetHeard();
    }
  }

  /** Listeners are told the difference between the world that failed and the one that is back. */
  private takeBack(mark: number, heardBefore: number): void {
    const { store, listeners, entities } = this.parts;
    const heard = listeners.heardSince(heardBefore);
    for (const [entity, { created }] of heard) {
      if (!created || !entity.exists) continue;
      this.withoutEffect(() => {
        entities.markDying(store.slotOf(entity));
        listeners.tellUndone('delete', entity);
      });
    }
    this.log.rollBack(mark);
    for (const [entity, news] of heard) {
      if (!entity.exists) continue;
      if (news.deleted) this.tellRevived(entity, news);
      else if (news.owner !== undefined) this.withoutEffect(() => this.tellReturned(entity, news));
    }
  }

  /** Delete listeners dispose of what create listeners keep in `local()` fields, so what those build anew stays. */
  private tellRevived(entity: AnyHandle, news: Heard): void {
    const { store, sessions, listeners, ownership } = this.parts;
    const slot = store.slotOf(entity);
    const locals = entity.$table.plan.columns.filter(({ kind }) => kind === 'local');
    const built = this.withoutEffect(() => {
      // It comes back to the owner that listeners last heard of, and only then changes hands.
      const home = sessions.ownerAt(slot) ?? null;
      if (news.owner !== undefined) ownership.assign(slot, news.owner && sessions.of(news.owner));
      listeners.tellUndone('create', entity);
      if (news.owner !== undefined && entity.exists) {
        ownership.assign(slot, home);
        this.tellReturned(entity, news);
      }
      return entity.exists ? locals.map(({ name }) => [name, entity[name]] as const) : [];
    });
    for (const [name, value] of built) if (!(value instanceof Handle)) entity[name] = value;
  }

  private tellReturned(entity: AnyHandle, { owner = null }: Heard): void {
    if (owner !== entity.owner) this.parts.listeners.tellUndone('transfer', entity, owner);
  }

  /** What listeners wrote as they heard of a change is undone with it, so what they write now would count twice. */
  private withoutEffect<Result>(tell: () => Result): Result {
    const mark = this.log.open();
    try {
      return tell();
    } finally {
      this.log.rollBack(mark);
      this.log.close();
    }
  }
}
