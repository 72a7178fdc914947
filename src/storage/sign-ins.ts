import { type Key, labelOf, StorageError, type Stored } from './database.ts';
import { demandLatest } from './endings.ts';
import { CLAIM_MS, type Holder } from './holder.ts';
import { Replay } from './log/replay.ts';
import { type OpenAccount, signInsIn } from './open-account.ts';
import type { Ticket } from './ticket.ts';
import type { Timers } from './timers.ts';

/** Whoever signs in. */
export interface Visitor {
  /** Theirs if they re-enter, which is no new sign-in and so never ends a later one. */
  readonly ticket: Ticket | undefined;
  /** False once they have gone. */
  isWaiting(): boolean;
  /** Another has signed in, or the same client on another try. Their account must be released, if they have it. */
  evict(isSameClient: boolean): void;
}

interface Parts {
  readonly holder: Holder;
  readonly timers: Timers;
  open(key: Key, epoch: number, stored: Stored): OpenAccount;
}

interface Stay {
  readonly visitor: Visitor | undefined;
  account?: OpenAccount;
  isEvicted: boolean;
  /** The count of commits that had been cut when it was claimed. */
  claimedAfter: number;
  readonly onEnd: Set<() => void>;
}

/** A new sign-in that is still loading is later than any ticket's. */
const signInsOf = ({ account, visitor }: Stay): number =>
  account?.signIns || (visitor ? (visitor.ticket?.signIns ?? Infinity) : 0);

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
    const { ticket } = visitor;
    const deadline = timers.now() + CLAIM_MS;
    for (let earlier = this.stays.get(name); earlier; earlier = this.stays.get(name)) {
      if (timers.now() >= deadline || !visitor.isWaiting())
        throw new StorageError('held', `The ${labelOf(key)} is still being saved`);
      if (ticket) demandLatest(ticket, signInsOf(earlier));
      const ended = this.endOf(earlier, deadline);
      this.evict(earlier, ticket?.signIns === signInsOf(earlier));
      await ended;
    }
    const stay = this.begin(name, visitor);
    const whileHeld = ticket && ((stored: Stored) => demandLatest(ticket, signInsIn(new Replay(key, stored))));
    const { epoch, stored } = await holder
      .claim(key, () => visitor.isWaiting() && !stay.isEvicted, whileHeld)
      .catch((error) => {
        this.end(name);
        throw error;
      });
    stay.claimedAfter = this.cuts();
    stay.account = open(key, epoch, stored);
    return stay.account;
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

  private evict(stay: Stay, isSameClient = false): void {
    if (stay.isEvicted) return;
    stay.isEvicted = true;
    stay.visitor?.evict(isSameClient);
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
