import type { Session } from '../../room/session.ts';
import { invariant } from '../../world/invariant.ts';
import { Reusable } from '../reusable.ts';
import { type Bucket, type Buckets, EVERYWHERE, type Layer } from './buckets.ts';
import { View } from './view.ts';

const NO_VIEWS: readonly View[] = [];

/** Order is not kept. */
function remove(numbers: number[], number: number): void {
  const place = numbers.indexOf(number);
  if (place < 0) return;
  numbers[place] = numbers[numbers.length - 1];
  numbers.pop();
}

/** Hears of each bucket that a view starts or stops watching. */
export interface WatchLog {
  noteWatch(view: View, bucket: Bucket, watched: boolean): void;
}

/**
 * A room's views, and which buckets each watches. A bucket is dropped before the tick's changes are routed and entered
 * after, so a viewer never gets a change from a place that it may no longer see.
 */
export class Views {
  /** Oldest first. */
  readonly all: View[] = [];
  /** Those that have changed on this tick. */
  readonly changed = new Reusable<View>();
  private readonly buckets: Buckets;
  private readonly log: WatchLog | undefined;
  private readonly byNumber: (View | null)[] = [null];
  private readonly freeNumbers: number[] = [];
  private readonly entered: Bucket[] = [];

  constructor(buckets: Buckets, log: WatchLog | undefined) {
    this.buckets = buckets;
    this.log = log;
  }

  at(number: number): View {
    return this.byNumber[number] as View;
  }

  open(session: Session): View {
    const view = new View(this.freeNumbers.pop() ?? this.byNumber.length, session);
    this.byNumber[view.number] = view;
    this.all.push(view);
    return view;
  }

  close(view: View): void {
    for (const bucket of view.watched) this.unwatch(view, bucket);
    this.all.splice(this.all.indexOf(view), 1);
    this.byNumber[view.number] = null;
    this.freeNumbers.push(view.number);
  }

  /** Any other layer than the world's has a tile's bucket only once it is needed. Those who see it then watch it. */
  bucketIn(layer: Layer, key: number): Bucket {
    return layer.buckets.get(key) ?? this.create(layer, key, this.inReachOf(layer, key));
  }

  /** The same, but undefined if nobody would watch it. */
  watchedIn(layer: Layer | undefined, key: number): Bucket | undefined {
    const bucket = layer?.buckets.get(key);
    if (!layer || bucket) return bucket;
    const views = this.inReachOf(layer, key);
    return views.length > 0 ? this.create(layer, key, views) : undefined;
  }

  enter(view: View, bucket: Bucket): void {
    if (view.watched.has(bucket)) return;
    view.watched.add(bucket);
    this.log?.noteWatch(view, bucket, true);
    view.entering.push(bucket);
    if (bucket.entering.push(view.number) === 1) this.entered.push(bucket);
    this.noteChange(view);
  }

  drop(view: View, bucket: Bucket): void {
    this.unwatch(view, bucket);
    view.dropped.push(bucket);
    this.noteChange(view);
  }

  /** Ends a bucket that is empty, so that its watchers have nothing to be told. */
  dissolve(bucket: Bucket): void {
    while (bucket.watchers.length > 0) {
      const view = this.at(bucket.watchers.pop() as number);
      view.watched.delete(bucket);
      this.log?.noteWatch(view, bucket, false);
    }
    this.buckets.review(bucket);
  }

  noteChange(view: View): void {
    if (!view.changed) this.changed.push(view);
    view.changed = true;
  }

  /** Makes watchers of those who entered, once the tick's changes have gone to those who were there already. */
  admitEntering(): void {
    while (this.entered.length > 0) {
      const { entering, watchers } = this.entered.pop() as Bucket;
      while (entering.length > 0) watchers.push(entering.pop() as number);
    }
  }

  endTick(): void {
    const { changed } = this;
    while (changed.count > 0) {
      const view = changed.items[--changed.count];
      while (view.entering.length > 0) view.entering.pop();
      while (view.dropped.length > 0) view.dropped.pop();
      view.changed = false;
    }
  }

  verify(): void {
    let watches = 0;
    for (const bucket of this.buckets.byId) {
      if (!bucket) continue;
      const agree = bucket.watchers.every((number) => this.byNumber[number]?.watched.has(bucket));
      invariant(agree && bucket.entering.length === 0, "a bucket's watchers watch it");
      watches += bucket.watchers.length;
    }
    invariant(
      watches === this.all.reduce((sum, view) => sum + view.watched.size, 0),
      'a view is listed where it watches',
    );
  }

  private inReachOf(layer: Layer, key: number): readonly View[] {
    const tile = this.buckets.world.buckets.get(key);
    const whole = layer.buckets.get(EVERYWHERE);
    if (!tile || !whole) return NO_VIEWS;
    const [fewer, other] = tile.watchers.length < whole.watchers.length ? [tile, whole] : [whole, tile];
    return [...fewer.watchers, ...fewer.entering]
      .map((number) => this.at(number))
      .filter(({ watched }) => watched.has(other));
  }

  private create(layer: Layer, key: number, views: readonly View[]): Bucket {
    const bucket = this.buckets.inLayer(layer, key);
    for (const view of views) {
      // One that has not changed has all of the new bucket already, which is nothing.
      if (view.changed) {
        this.enter(view, bucket);
      } else {
        view.watched.add(bucket);
        bucket.watchers.push(view.number);
      }
    }
    return bucket;
  }

  private unwatch(view: View, bucket: Bucket): void {
    if (view.watched.delete(bucket)) this.log?.noteWatch(view, bucket, false);
    remove(bucket.watchers, view.number);
    remove(bucket.entering, view.number);
    this.buckets.review(bucket);
  }
}
