import { DeclarationError } from '../src/codec/errors.ts';
import type { Unsubscribe } from '../src/world/listeners.ts';

type Attach<Target> = (target: Target) => Unsubscribe;

/** A game's listeners and mappings, which go with its client from one room's parts to the next's. */
export class Subscriptions<Target> {
  /** There from the first `moveTo` on. */
  target!: Target;
  private readonly entries = new Set<{ readonly attach: Attach<Target>; detach?: Unsubscribe }>();

  add(attach: Attach<Target>): Unsubscribe {
    const entry = { attach, detach: attach(this.target) };
    this.entries.add(entry);
    return () => void (this.entries.delete(entry) && entry.detach?.());
  }

  moveTo(target: Target): void {
    this.target = target;
    for (const entry of this.entries) {
      entry.detach?.();
      try {
        entry.detach = entry.attach(target);
      } catch (error) {
        // This room lacks its shape, and the next may have it again.
        if (!(error instanceof DeclarationError)) throw error;
      }
    }
  }
}
