import type { ImageEntity } from '../room/images/image.ts';
import { Matching } from '../room/images/matching.ts';
import { ensureAreas, ensureScope } from '../room/images/placing.ts';
import { Restoration, type RestorationParts } from '../room/images/restoration.ts';
import { isPlayers } from '../room/images/stored-fields.ts';
import type { RoomModel } from '../room/model.ts';
import type { Session } from '../room/session.ts';
import type { AnyHandle } from '../world/handle.ts';
import { labelOf, StorageError } from './database.ts';
import { type Entries, Entry } from './entries.ts';
import type { Ledger } from './log/ledger.ts';
import type { Replay, StoredEntity } from './log/replay.ts';
import { placeText } from './log/segment-writer.ts';
import { STALE } from './recorder.ts';
import type { SavedPlan } from './saved-plan.ts';

export type LoaderParts = RestorationParts &
  Pick<RoomModel, 'scopes' | 'holds' | 'creations'> & {
    readonly entries: Entries;
    /** By table. */
    readonly plans: readonly (SavedPlan | undefined)[];
  };

/** Brings what one key holds into the room, and lists it in the key's ledger. */
export class Loader {
  /** No listener has heard of these. A player's own two are not among them. */
  readonly made: AnyHandle[] = [];
  private readonly parts: LoaderParts;
  private readonly ledger: Ledger<Entry>;
  private readonly replay: Replay;

  constructor(parts: LoaderParts, ledger: Ledger<Entry>, replay: Replay) {
    this.parts = parts;
    this.ledger = ledger;
    this.replay = replay;
  }

  /** It yields now and then. If it throws, it has made no entity. `session` is for an account. */
  *run(ticksLater: number, session?: Session): Generator<void> {
    const { store, scopes, entries, plans } = this.parts;
    const { head, headSegment } = this.replay;
    let restoration: Restoration<StoredEntity>;
    entries.pruneAbsent();
    try {
      if (!session) for (const scope of ensureAreas(scopes, head.areas)) scopes.noteLoaded(scope);
      restoration = new Restoration(this.parts, {
        entities: this.replay.ordered,
        matching: new Matching(store.tables, head.renames ?? [], ({ index }) => plans[index]?.columns),
        ticksLater,
        session,
        isUnannounced: true,
        outside: (id) => {
          const entry = entries.withId(id);
          return entry ? store.handleAt(entry.slot) : entries.absentFor(id);
        },
        placeRoot: (slot, entity) => this.placeRoot(slot, entity, session),
      });
      yield* restoration.run();
    } catch (cause) {
      const problem = `The ${labelOf(this.ledger.key)} cannot be loaded: ${(cause as Error)?.message}`;
      throw new StorageError('misfit', problem, { cause });
    }
    if (headSegment >= 0) this.ledger.noteHead(JSON.stringify(head), headSegment);
    this.enter(restoration);
  }

  private placeRoot(slot: number, { archetype, owner, scope }: ImageEntity, session: Session | undefined): void {
    const { scopes, holds } = this.parts;
    if (session) throw new TypeError(`it has a ${archetype} that is not inside its player`);
    if (owner !== undefined) holds.holdFor(slot, owner);
    if (scope && 'account' in scope) holds.keepHomeFor(slot, scope.account);
    else if (scope) scopes.place(slot, ensureScope(scopes, scope.area, scope.cell));
  }

  private enter(restoration: Restoration<StoredEntity>): void {
    const { store, entries, creations } = this.parts;
    const { restored, skipped } = restoration;
    // Two entities share an id only if a copy was imported. The newcomer gets another, so all that names it is rewritten.
    const clashes = new Map<number, number>();
    if (!entries.isEmpty)
      for (const { entity } of restored) if (entries.withId(entity.id)) clashes.set(entity.id, entries.newId());
    const returned = new Map<number, number>();
    const listed: Entry[] = [];
    const note = (entry: Entry, { order, segment }: StoredEntity): Entry => {
      entry.order = order;
      entry.segment = segment;
      entries.noteOrder(order);
      listed.push(entry);
      return entry;
    };
    for (const { entity, slot, match, isAdapted, unknown } of restored) {
      const entry = note(entries.add(slot, (clashes.size > 0 && clashes.get(entity.id)) || entity.id), entity);
      entry.place = isAdapted || clashes.size > 0 ? STALE : placeText(entity);
      entry.unknown = unknown;
      if (entity.creator !== undefined) creations.chargeAccount(slot, entity.creator);
      const absent = entries.netIdWhileAbsent(entry.id);
      if (absent !== undefined) returned.set(absent, store.netIdAt(slot));
      if (!isPlayers(match.table.plan.model)) this.made.push(store.handleAt(slot));
    }
    for (const id of clashes.keys()) this.ledger.open.delete(id);
    for (const entity of skipped) {
      const entry = note(new Entry(entity.id, 0), entity);
      entry.dormant = { ...entity, parent: clashes.get(entity.parent ?? 0) ?? entity.parent };
      if (clashes.size > 0) this.ledger.open.addImaged(entry.dormant, entry.order);
      const around = this.nearestMade(restoration, entity);
      if (around) (around.inside ??= []).push(entry);
    }
    for (const entry of listed.sort((a, b) => a.segment - b.segment)) this.ledger.list(entry, entry.segment);
    store.redirect(returned, () => true);
  }

  private nearestMade(restoration: Restoration<StoredEntity>, entity: StoredEntity): Entry | undefined {
    for (let id = entity.parent; id !== undefined; id = this.replay.entities.get(id)?.parent) {
      const made = restoration.withId(id);
      if (made) return this.parts.entries.at(made.slot);
    }
    return undefined;
  }
}
