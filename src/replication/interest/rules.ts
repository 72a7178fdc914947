import type { Rule } from '../../room/audiences.ts';
import type { RoomModel } from '../../room/model.ts';
import type { AnyHandle } from '../../world/handle.ts';
import { Reusable } from '../reusable.ts';
import type { Bucket, Buckets } from './buckets.ts';
import type { Placement } from './placement.ts';
import type { Views } from './views.ts';

type Parts = Pick<RoomModel, 'store' | 'audiences' | 'joins' | 'reporter'> & {
  readonly buckets: Buckets;
  readonly views: Views;
  readonly placement: Placement;
};

interface Ruled {
  /** It holds this entity alone. */
  readonly bucket: Bucket;
  /** The bucket that it would be in without its rule, whose watchers are in its scope and range. */
  home: Bucket | null;
}

/** Gives each entity that has a rule a bucket of its own, watched by those whom the rule lets see it. */
export class Rules {
  private readonly parts: Parts;
  private readonly bySlot = new Map<number, Ruled>();
  /** The numbers of the views that the rule being asked has allowed. */
  private readonly allowed = new Reusable<number>();
  /** By view: the last `round` that allowed it. */
  private readonly allowedIn: number[] = [];
  private round = 0;

  constructor(parts: Parts) {
    this.parts = parts;
  }

  bucketOf(slot: number): Bucket | undefined {
    return this.bySlot.get(slot)?.bucket;
  }

  apply(): void {
    const { rules } = this.parts.audiences;
    if (rules.size > 0) rules.forEach(this.applyOne);
  }

  /** Takes apart the buckets of entities that were deleted or no longer have a rule. */
  endTick(): void {
    if (this.bySlot.size > 0) this.bySlot.forEach(this.dissolveIfEmpty);
  }

  private readonly applyOne = (rule: Rule, slot: number): void => {
    const { store, joins, buckets, views, placement } = this.parts;
    const { allowed, allowedIn } = this;
    if (!store.tableAt(slot).plan.model.description || joins.hides(slot)) return;
    let ruled = this.bySlot.get(slot);
    if (!ruled) this.bySlot.set(slot, (ruled = { bucket: buckets.createAlone(), home: null }));
    const home = views.watchedIn(buckets.existingLayer(placement.scopeOf(slot), 0), placement.tileOf(slot, ruled.home));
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
  };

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
