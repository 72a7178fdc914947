import { BY_RULE, type Rule } from '../../room/audiences.ts';
import type { RoomModel } from '../../room/model.ts';
import type { AnyHandle } from '../../world/handle.ts';
import type { Published } from '../delivery/published.ts';
import { Reusable } from '../reusable.ts';
import type { Bucket, Buckets } from './buckets.ts';
import type { Placement } from './placement.ts';
import type { Views } from './views.ts';

type Parts = Pick<RoomModel, 'store' | 'audiences' | 'joins' | 'teams' | 'sessions' | 'reporter'> & {
  readonly buckets: Buckets;
  readonly views: Views;
  readonly placement: Placement;
  readonly published: Published;
};

interface Ruled {
  /** It holds this entity, and what that contains for the same viewers. */
  readonly bucket: Bucket;
  /** The bucket that it would be in without its rule, whose watchers are in its scope and range. */
  home: Bucket | null;
}

/**
 * Gives each entity that has a rule a bucket of its own, watched by those whom the rule lets see it. A child's rule is
 * asked only about those who see its parent. A team inside a rule is treated as one more rule.
 */
export class Rules {
  private readonly parts: Parts;
  private readonly bySlot = new Map<number, Ruled>();
  /** The numbers of the views that the rule being asked has allowed. */
  private readonly allowed = new Reusable<number>();
  /** By view: the last `round` that allowed it. */
  private readonly allowedIn: number[] = [];
  private round = 0;
  /** The children that need a bucket of their own, parents first, as of this many changes to trees and audiences. */
  private nested: readonly number[] = [];
  private nestedAt = -1;

  constructor(parts: Parts) {
    this.parts = parts;
  }

  bucketOf(slot: number): Bucket | undefined {
    return this.bySlot.get(slot)?.bucket;
  }

  apply(): void {
    const { audiences, store } = this.parts;
    if (audiences.rules.size === 0) return;
    audiences.rules.forEach(this.applyToRoot);
    if (store.tree.isEmpty) return;
    const nested = this.listNested();
    for (let i = 0; i < nested.length; i++) this.applyToChild(nested[i]);
  }

  /** Takes apart the buckets of entities that were deleted or no longer have a rule. */
  endTick(): void {
    if (this.bySlot.size > 0) this.bySlot.forEach(this.dissolveIfEmpty);
  }

  private readonly applyToRoot = (rule: Rule, slot: number): void => {
    const { store, joins, buckets, views, placement } = this.parts;
    if (!store.tableAt(slot).plan.model.description || joins.hides(slot) || store.tree.parentOf(slot) !== 0) return;
    const ruled = this.ruledAt(slot);
    const home = views.watchedIn(buckets.existingLayer(placement.scopeOf(slot), 0), placement.tileOf(slot, ruled.home));
    this.admit(slot, rule, ruled, home);
  };

  private applyToChild(slot: number): void {
    const { store, audiences, buckets, placement, published } = this.parts;
    const parent = store.tree.parentOf(slot);
    // An earlier rule may have changed anything.
    if (parent === 0 || !this.isNarrowed(slot) || placement.audienceOf(slot) !== BY_RULE) return;
    const home = placement.bucketFor(parent, published.bucketOf(parent));
    buckets.review(home);
    this.admit(slot, audiences.rules.get(slot) ?? this.isInTeam, this.ruledAt(slot), home);
  }

  private readonly isInTeam: Rule = (player, entity) => {
    const { store, sessions, teams } = this.parts;
    return teams.idOf(sessions.of(player)) === store.audienceAt(store.slotOf(entity));
  };

  /** By a rule or to a team. */
  private isNarrowed(slot: number): boolean {
    const { store } = this.parts;
    const audience = store.audienceAt(slot);
    return (audience === BY_RULE || audience > 0) && store.tableAt(slot).plan.model.description !== undefined;
  }

  private listNested(): readonly number[] {
    const { store, audiences } = this.parts;
    const { tree } = store;
    if (this.nestedAt === tree.version + audiences.version) return this.nested;
    this.nestedAt = tree.version + audiences.version;
    const byDepth: number[][] = [];
    const seen = new Set<number>();
    for (const ruled of audiences.rules.keys()) {
      if (seen.has(ruled) || (tree.parentOf(ruled) === 0 && !tree.hasChildren(ruled))) continue;
      for (const slot of tree.subtree(ruled)) {
        if (!this.isNarrowed(slot) || seen.has(slot) || tree.parentOf(slot) === 0) continue;
        seen.add(slot);
        (byDepth[tree.depthOf(slot)] ??= []).push(slot);
      }
    }
    return (this.nested = byDepth.flat());
  }

  private ruledAt(slot: number): Ruled {
    const { store, buckets } = this.parts;
    let ruled = this.bySlot.get(slot);
    if (ruled) return ruled;
    this.bySlot.set(slot, (ruled = { bucket: buckets.createAlone(), home: null }));
    // What was given its rule too late in the last tick has been hidden until now.
    for (const each of store.tree.subtree(slot)) store.flagPlaced(each);
    return ruled;
  }

  /** Makes its watchers those of `home` whom the rule allows. */
  private admit(slot: number, rule: Rule, ruled: Ruled, home: Bucket | undefined): void {
    const { store, views } = this.parts;
    const { allowed, allowedIn } = this;
    const entity = store.handleAt(slot);
    this.round++;
    allowed.count = 0;
    if (home) {
      ruled.home = home;
      this.ask(rule, entity, home.watchers);
      this.ask(rule, entity, home.entering);
    }
    if (!entity.exists) return;
    const { bucket } = ruled;
    for (let i = bucket.watchers.length - 1; i >= 0; i--)
      if (allowedIn[bucket.watchers[i]] !== this.round) views.drop(views.at(bucket.watchers[i]), bucket);
    for (let i = 0; i < allowed.count; i++) views.enter(views.at(allowed.items[i]), bucket);
  }

  private ask(rule: Rule, entity: AnyHandle, numbers: readonly number[]): void {
    const { views, reporter } = this.parts;
    for (let i = 0; i < numbers.length && entity.exists; i++) {
      try {
        const answer: unknown = rule(views.at(numbers[i]).session.player, entity);
        if (answer instanceof Promise) answer.catch(reporter.report);
        if (answer !== true) continue;
        this.allowedIn[numbers[i]] = this.round;
        this.allowed.push(numbers[i]);
      } catch (error) {
        reporter.report(error);
      }
    }
  }

  private readonly dissolveIfEmpty = ({ bucket }: Ruled, slot: number): void => {
    if (bucket.members.length > 0) return;
    this.parts.views.dissolve(bucket);
    this.bySlot.delete(slot);
  };
}
