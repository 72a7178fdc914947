import { ValueError } from '../../codec/errors.ts';
import { Player } from '../../shape/shapes.ts';
import type { Collection } from '../../world/collections.ts';
import type { AnyHandle } from '../../world/handle.ts';
import { type AnyAudience, demandAudience } from '../audiences.ts';
import type { RoomModel } from '../model.ts';
import type { Session } from '../session.ts';
import { FieldValues, type Findings } from './field-values.ts';
import type { ImageEntity, Placing } from './image.ts';
import type { Match, Matching } from './matching.ts';
import { isPlayers } from './stored-fields.ts';
import { fromJson } from './values.ts';

export type RestorationParts = Pick<RoomModel, 'store' | 'entities' | 'containment' | 'audiences'>;

export interface Plan<Entity extends ImageEntity> {
  readonly entities: readonly Entity[];
  readonly matching: Matching;
  /** How much later it is here than in the image. */
  readonly ticksLater: number;
  /** Whose `Player` and `MainCharacter` the image's stand for. */
  readonly session?: Session | undefined;
  /** No listener has heard of those two, so they are filled and not written. */
  readonly isUnannounced?: boolean;
  /** The slots of other entities that are here already, by id. The image's fields are written to them. */
  readonly existing?: ReadonlyMap<number, number>;
  /** What a reference to an entity that is not in the image becomes. */
  outside(id: number): unknown;
  /** Gives a root that is not the player's its owner and scope. */
  placeRoot(slot: number, entity: Entity): void;
}

export interface Restored<Entity extends ImageEntity> extends Findings {
  readonly entity: Entity;
  readonly match: Match;
  slot: number;
}

const STEP = 4096;
const NO_ENTITY = (): null => null;

/** Makes an image's entities, all or none. No listener hears of them: that is for its caller. */
export class Restoration<Entity extends ImageEntity> {
  /** In the image's order. */
  restored: Restored<Entity>[] = [];
  /** Those whose archetype this catalog lacks, and all that they contain. */
  readonly skipped: Entity[] = [];
  private readonly parts: RestorationParts;
  private readonly plan: Plan<Entity>;
  private readonly values: FieldValues;
  private readonly children = new Map<number, Restored<Entity>[]>();
  /** Made when first needed, which for many worlds is never. */
  private byId: Map<number, Restored<Entity>> | undefined;

  constructor(parts: RestorationParts, plan: Plan<Entity>) {
    this.parts = parts;
    this.plan = plan;
    this.values = new FieldValues(plan.ticksLater, (id) => {
      const restored = this.withId(id);
      return restored ? parts.store.handleAt(restored.slot) : plan.outside(id);
    });
    this.sort();
  }

  withId(id: number): Restored<Entity> | undefined {
    this.byId ??= new Map(this.restored.map((each) => [each.entity.id, each]));
    return this.byId.get(id);
  }

  /** It yields now and then, so that a large world need not hold up the process. */
  *run(): Generator<void> {
    let steps = 0;
    let isDone = false;
    const all = this.restored;
    const present = all.filter(({ slot }) => slot !== 0);
    const made = present.length > 0 ? all.filter(({ slot }) => slot === 0) : all;
    try {
      for (const each of made) {
        this.fill(each, false);
        if (++steps % STEP === 0) yield;
      }
      for (const each of made) {
        this.link(each);
        if (++steps % STEP === 0) yield;
      }
      const writes = present.map((each) => this.checkedWrites(each));
      for (const each of made) if (each.entity.parent === undefined) this.plan.placeRoot(each.slot, each.entity);
      for (const each of all) if (each.entity.parent === undefined) this.adoptAll(each);
      for (const write of writes) write();
      isDone = true;
    } finally {
      if (!isDone) this.withdraw(made);
    }
  }

  private sort(): void {
    const { entities, matching } = this.plan;
    const taken = new Set<number>();
    const { restored, skipped, children } = this;
    for (const entity of entities) {
      const match = matching.of(entity.archetype);
      const slot =
        match && isPlayers(match.table.plan.model)
          ? this.playersSlotFor(entity, match, taken)
          : (this.plan.existing?.get(entity.id) ?? 0);
      if (!match || slot === undefined) {
        skipped.push(entity);
        continue;
      }
      const each = { entity, match, slot, isAdapted: false, unknown: undefined };
      restored.push(each);
      if (entity.parent === undefined) continue;
      const siblings = children.get(entity.parent);
      if (siblings) siblings.push(each);
      else children.set(entity.parent, [each]);
    }
    if (skipped.length === 0) return;
    for (const { id } of skipped) for (const child of children.get(id) ?? []) skipped.push(child.entity);
    const lost = new Set(skipped);
    this.restored = restored.filter(({ entity }) => !lost.has(entity));
  }

  /** Undefined where there is no such entity to fill, as for a spectator's character. */
  private playersSlotFor(entity: Entity, { table }: Match, taken: Set<number>): number | undefined {
    const { session } = this.plan;
    const handle = table.plan.model.archetype === Player ? session?.player : session?.character;
    if (!handle) return undefined;
    const slot = this.parts.store.slotOf(handle);
    if (taken.has(slot) || entity.parent !== undefined)
      throw new ValueError(`An image of a player has one ${entity.archetype}, which has no parent`);
    taken.add(slot);
    return slot;
  }

  private fill(each: Restored<Entity>, referring: boolean): void {
    const { store, entities } = this.parts;
    const values = this.values.of(each.entity, each.match, referring, false, each);
    try {
      if (referring) store.refill(store.handleAt(each.slot), values);
      else each.slot = entities.create(each.match.table, values);
    } catch (error) {
      if (error instanceof ValueError) this.values.of(each.entity, each.match, referring, true, each);
      throw error;
    }
  }

  /** References come once all that they can name exists. */
  private link(each: Restored<Entity>): void {
    const { audiences } = this.parts;
    const { slot, entity, match } = each;
    each.isAdapted ||= entity.archetype !== match.table.plan.model.name;
    if (match.refers) this.fill(each, true);
    if (entity.visibleTo) audiences.set(slot, audienceFrom(entity));
  }

  /** What was here already cannot be withdrawn, so nothing is written to it until all else has gone well. */
  private checkedWrites(each: Restored<Entity>): () => void {
    const { store, audiences } = this.parts;
    const { slot, entity, match } = each;
    const values = [false, true].flatMap((referring) =>
      Object.entries(this.values.of(entity, match, referring, true, each)),
    );
    const audience = entity.visibleTo && audienceFrom(entity);
    return () => {
      if (this.plan.isUnannounced) store.refill(store.handleAt(slot), Object.fromEntries(values));
      else for (const [name, value] of values) writeField(store.handleAt(slot), match, name, value);
      if (audience) audiences.set(slot, audience);
    };
  }

  private adoptAll(root: Restored<Entity>): void {
    if (this.children.size === 0 || !this.children.has(root.entity.id)) return;
    const parents = [root];
    for (const { slot, entity } of parents) {
      for (const child of this.children.get(entity.id) ?? []) {
        if (this.parts.store.tree.parentOf(child.slot) !== slot) this.parts.containment.adopt(child.slot, slot);
        parents.push(child);
      }
    }
  }

  private withdraw(made: readonly Restored<Entity>[]): void {
    const { store, entities } = this.parts;
    for (const { slot } of made) if (slot !== 0 && store.isLive(slot)) entities.discard(slot);
  }
}

export function audienceFrom({ visibleTo }: Placing): AnyAudience {
  const audience = typeof visibleTo === 'object' ? { team: fromJson(visibleTo.team, NO_ENTITY) } : visibleTo;
  demandAudience(audience);
  return audience;
}

export function writeField(entity: AnyHandle, { columns }: Match, name: string, value: unknown): void {
  const rules = columns.get(name)?.rules;
  if (!rules) {
    entity[name] = value;
    return;
  }
  const collection = entity[name] as Collection & { add(...entry: unknown[]): void; set(...entry: unknown[]): void };
  collection.clear();
  for (const entry of value as Iterable<unknown>) {
    if (rules.key) collection.set(...(entry as unknown[]));
    else collection.add(entry);
  }
}
