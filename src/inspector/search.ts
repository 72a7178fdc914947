import type { RoomModel } from '../room/model.ts';
import type { AnyHandle } from '../world/handle.ts';
import { type Lens, Unknown } from './lens.ts';
import { nameOf } from './names.ts';
import { type Parts, partsOf } from './parts.ts';
import type { Terms } from './search-terms.ts';

const PARTS_BETWEEN_PAUSES = 64;
/** A local value may lead to the whole heap. A value that has a codec is always read to its end. */
const MOST_LOCAL_PARTS = 10_000;
const DEEPEST_LOCAL = 32;

/** A hit, with the field that it is in, if it is in one. */
export interface Found {
  readonly foundIn?: string;
}

/** Looks for terms in entities, as a lens shows them. */
export class Search {
  private readonly model: Pick<RoomModel, 'store' | 'sessions'>;
  private readonly lens: Lens;
  private readonly terms: Terms;
  private readonly test: (value: unknown) => boolean;
  private partsRead = 0;
  private mostParts = Infinity;
  /** The objects met so far in a local value, which may be circular. */
  private met: Set<unknown> | undefined;

  constructor(model: Search['model'], lens: Lens, terms: Terms) {
    this.model = model;
    this.lens = lens;
    this.terms = terms;
    this.test = terms.test ?? (() => false);
  }

  /** It yields wherever it may be paused. */
  *find(entity: AnyHandle, slot: number): Generator<void, Found | undefined> {
    const { path, isWord } = this.terms;
    if (this.factsOf(entity, slot).some(this.test)) return {};
    for (const { name, column, read } of this.lens.fieldsOf(entity)) {
      if (path && name.toLowerCase() !== path[0]) continue;
      if (!path && this.test(name)) return { foundIn: name };
      if (isWord && (column.kind === 'number' || column.kind === 'vector')) continue;
      const isLocal = column.kind === 'local';
      const value = read(entity);
      try {
        const parts = value instanceof Unknown ? null : partsOf(value);
        if (parts === undefined && (path?.length ?? 1) === 1 && this.test(value)) return { foundIn: name };
        if (!parts) continue;
        this.mostParts = isLocal ? this.partsRead + MOST_LOCAL_PARTS : Infinity;
        this.met = isLocal ? new Set([value]) : undefined;
        if (yield* this.isIn(value, parts, 1, 0)) return { foundIn: name };
      } catch (error) {
        // A local value may be a proxy that throws.
        if (!isLocal) throw error;
      }
    }
    return undefined;
  }

  /** What is true of an entity besides its fields, as far as the terms ask about it. */
  private factsOf(entity: AnyHandle, slot: number): unknown[] {
    const { path } = this.terms;
    const { store, sessions } = this.model;
    const about = path?.join('.');
    if (about === 'id') return [entity];
    if (about === 'archetype') return [entity.archetype.name];
    if (about === 'parent') return [store.parentOf(slot)];
    if (path && about !== 'owner') return [];
    const owner = sessions.ownerAt(slot);
    if (!path) return owner ? [entity.archetype.name, nameOf(owner).name] : [entity.archetype.name];
    return owner ? [owner.player, nameOf(owner).name, owner.sessionId, owner.account ?? owner.sessionId] : ['server'];
  }

  /** `step` counts the names of the path that have led to this value. */
  private *isIn(whole: unknown, { areKeyed, entries }: Parts, step: number, depth: number): Generator<void, boolean> {
    const { path, testWhole } = this.terms;
    const wanted = path?.[step];
    if (path && wanted === undefined) {
      if (testWhole?.(whole)) return true;
      // A list equals each of its items, but a member has to be named.
      if (areKeyed) return false;
    }
    const next = wanted === undefined ? step : step + 1;
    for (const [key, value] of entries) {
      if (++this.partsRead % PARTS_BETWEEN_PAUSES === 0) yield;
      if (this.partsRead > this.mostParts) return false;
      const hasName = typeof key !== 'object';
      if (!path && areKeyed && hasName && this.test(key)) return true;
      const isNamed = wanted === undefined || (hasName && String(key).toLowerCase() === wanted);
      const parts = partsOf(value);
      if (!parts) {
        if (isNamed && next >= (path?.length ?? 0) && this.test(value)) return true;
      } else if ((isNamed || !areKeyed) && this.mayOpen(value, depth)) {
        // A path goes through a list's items without naming them.
        if (yield* this.isIn(value, parts, isNamed ? next : step, depth + 1)) return true;
      }
    }
    return false;
  }

  private mayOpen(value: unknown, depth: number): boolean {
    const { met } = this;
    return !met || (depth < DEEPEST_LOCAL && met.size < met.add(value).size);
  }
}
