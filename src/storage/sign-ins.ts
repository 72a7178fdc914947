import { type Key, labelOf, StorageError, type Stored } from './database.ts';
import { CLAIM_MS, type Holder, type Timers } from './holder.ts';
import type { OpenAccount } from './open-account.ts';

/** Whoever signs in. */
export interface Visitor {
  /** False once they have gone. */
  isWaiting(): boolean;
  /** Another has signed in. Their account must be released, if they have been given it. */
  evict(): void;
}

interface Parts {
  readonly holder: Holder;
  readonly timers: Timers;
  open(key: Key, epoch: number, stored: Stored): OpenAccount;
}

interface Stay {
  readonly visitor: Visitor | undefined;
  isEvicted: boolean;
  /** The count of commits that had been cut when it was claimed. */
  claimedAfter: number;
  readonly onEnd: Set<() => void>;
}

/** Lets each account have one stay in the room at a time. A stay ends once its release has been committed. */
export class SignIns {
  private readonly parts: Parts;
  private readonly cuts: () => number;
  private readonly stays = new Map<string, Stay>();

  constructor(parts: Parts, cuts: () => number) {
    this.parts = parts;
    this.cuts = cuts;
  }

  /** Somebody waits for an earlier stay to end, which takes ticks. */
  get areWaiting(): boolean {
    return [...this.stays.values()].some(({ onEnd }) => onEnd.size > 0);
  }

  /** Ends any earlier sign-in, in any room, and waits until all that it had is stored. */
  async signIn(name: string, visitor: Visitor): Promise<OpenAccount> {
    const { holder, timers, open } = this.parts;
    const key: Key = { kind: 'account', name };
    const deadline = timers.now() + CLAIM_MS;
    for (let earlier = this.stays.get(name); earlier; earlier = this.stays.get(name)) {
      if (timers.now() >= deadline || !visitor.isWaiting())
        throw new StorageError('held', `The ${labelOf(key)} is still being saved`);
      const ended = this.endOf(earlier, deadline);
      this.evict(earlier);
      await ended;
    }
    const stay = this.begin(name, visitor);
    const { epoch, stored } = await holder
      .claim(key, () => visitor.isWaiting() && !stay.isEvicted)
      .catch((error) => {
        this.end(name);
        throw error;
      });
    stay.claimedAfter = this.cuts();
    return open(key, epoch, stored);
  }

  /** The commit with this count of cuts has said that another room wants the account. */
  noteWanted(name: string, cut: number): void {
    const stay = this.stays.get(name);
    if (!stay) void this.disown(name);
    else if (stay.claimedAfter < cut) this.evict(stay);
  }

  end(name: string): void {
    const stay = this.stays.get(name);
    this.stays.delete(name);
    for (const tell of stay?.onEnd ?? []) tell();
  }

  endAll(): void {
    for (const name of [...this.stays.keys()]) this.end(name);
  }

  private begin(name: string, visitor: Visitor | undefined): Stay {
    const stay = { visitor, isEvicted: false, claimedAfter: Infinity, onEnd: new Set<() => void>() };
    this.stays.set(name, stay);
    return stay;
  }

  private evict(stay: Stay): void {
    if (stay.isEvicted) return;
    stay.isEvicted = true;
    stay.visitor?.evict();
  }

  private endOf(stay: Stay, deadline: number): Promise<void> {
    const { timers } = this.parts;
    return new Promise((resolve) => {
      const tell = (): void => {
        cancel();
        stay.onEnd.delete(tell);
        resolve();
      };
      const cancel = timers.after(Math.ceil(deadline - timers.now()), tell);
      stay.onEnd.add(tell);
    });
  }

  /** A claim whose answer was lost may have taken the account all the same. */
  private async disown(name: string): Promise<void> {
    const { holder, open } = this.parts;
    const key: Key = { kind: 'account', name };
    this.begin(name, undefined);
    const claim = await holder.claimIfFree(key).catch(() => undefined);
    if (claim?.state === 'claimed') open(key, claim.epoch, claim.stored).release();
    else this.end(name);
  }
}
