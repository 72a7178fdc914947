import { isPlayers } from '../../room/images/stored-fields.ts';
import { LAST_GENERATION, slotOf } from '../../wire/net-id.ts';
import type { AnyHandle } from '../../world/handle.ts';
import { Absent } from '../../world/references.ts';
import type { Engine } from '../engine.ts';

/** The ids by which a room's entities are known across reloads. */
export class Identities {
  lastId = 0;
  private readonly engine: Engine;
  private readonly ids = new WeakMap<AnyHandle, number>();
  private readonly handles = new Map<number, AnyHandle>();
  /** For each entity that comes back with a player: what fields hold until then. */
  private readonly absent = new Map<number, Absent>();
  private readonly absentIds = new Map<number, number>();

  constructor(engine: Engine) {
    this.engine = engine;
  }

  /** Whether the database has it. */
  isStored(entity: AnyHandle): boolean {
    const { saving, compiled, model } = this.engine;
    const { store, sessions } = model;
    if (!saving || !entity.exists || !compiled.archetypes[entity.$table.index].saved) return false;
    const root = store.tree.rootOf(store.slotOf(entity));
    return (sessions.isPlayerOrCharacter(root) ? sessions.ownerAt(root)?.account : saving.worldName) !== null;
  }

  /** For an entity of a saved archetype. */
  storedIdOf(entity: AnyHandle): number | undefined {
    const { saving, compiled, model } = this.engine;
    const isSaved = compiled.archetypes[entity.$table.index].saved && !isPlayers(entity.$table.plan.model);
    return isSaved || this.isStored(entity) ? saving?.entries.ensure(model.store.slotOf(entity)).id : undefined;
  }

  idOf(entity: AnyHandle): number {
    if (this.isStored(entity)) return -(this.storedIdOf(entity) as number);
    return this.ids.get(entity) ?? this.bind(++this.lastId, entity);
  }

  readonly idOfNetId = (netId: number): number => {
    const { saving, model } = this.engine;
    if (slotOf(netId) === 0) return this.absentIds.get(netId) ?? (-(saving?.entries.idOfAbsent(netId) ?? 0) || 0);
    const entity = model.store.entityOf(netId);
    return entity ? this.idOf(entity) : 0;
  };

  bind(id: number, entity: AnyHandle): number {
    if (id < 0) return id;
    this.ids.set(entity, id);
    this.handles.set(id, entity);
    return id;
  }

  find(id: number | undefined): AnyHandle | undefined {
    if (id === undefined) return undefined;
    const { saving, model } = this.engine;
    const entry = id < 0 ? saving?.entries.withId(-id) : undefined;
    const entity = entry ? model.store.handleAt(entry.slot) : this.handles.get(id);
    return entity?.exists ? entity : undefined;
  }

  /** What a field holds for it. */
  readonly referenceTo = (id: number): unknown =>
    this.find(id) ?? (id < 0 ? this.engine.saving?.entries.absentFor(-id) : this.absent.get(id)) ?? null;

  /** It comes back later. */
  expect(id: number): void {
    if (id < 0 || this.absent.has(id)) return;
    // Saving numbers its own from the other end.
    const absent = new Absent(LAST_GENERATION - this.absent.size);
    this.absent.set(id, absent);
    this.absentIds.set(absent.netId, id);
  }

  isExpected(id: number): boolean {
    return this.absent.has(id);
  }

  /** Points fields at those of the expected that are here now. */
  redirect(): void {
    const arrived = new Map<number, number>();
    for (const [id, { netId }] of this.absent) {
      const entity = this.find(id);
      if (entity) arrived.set(netId, entity.netId);
    }
    this.engine.model.store.redirect(arrived, () => true);
  }
}
