import { slotOf } from '../wire/net-id.ts';
import type { AnyHandle } from '../world/handle.ts';
import type { UndoLog } from '../world/undo-log.ts';
import { nextState, type Transitions } from './states.ts';

/** `failed` is a join that never finished. A player who is `left` or `failed` is being deleted. */
export type PlayerState = 'joining' | 'playing' | 'dropped' | 'left' | 'failed';

const TRANSITIONS = {
  finishJoin: { from: ['joining'], to: 'playing' },
  failJoin: { from: ['joining'], to: 'failed' },
  drop: { from: ['playing'], to: 'dropped' },
  resume: { from: ['dropped'], to: 'playing' },
  leave: { from: ['playing', 'dropped'], to: 'left' },
} as const satisfies Transitions<PlayerState, string>;

export const SPECTATOR = 'spectator';

export interface Identity {
  readonly sessionId: string;
  readonly roles: readonly string[];
  readonly account?: string | null | undefined;
}

/** One player's stay in a room. It outlives a dropped connection. */
export class Session {
  readonly sessionId: string;
  readonly roles: readonly string[];
  readonly isSpectator: boolean;
  /** Null for a guest. */
  readonly account: string | null;
  readonly player: AnyHandle;
  /** The slot of its `Player`. */
  readonly slot: number;
  private readonly firstCharacter: AnyHandle | null;
  private current: PlayerState = 'joining';
  /** Counts changes to its scopes, their masters, its team and its view. Only `invalidateView` writes it. */
  viewVersion = 0;
  /** From its latest hello, which after a reload may be another build's. Empty for a client with no shapes. */
  catalogHash: string | undefined;
  // Each packet needs these two, and a map would cost it several misses of the cache. Only their owners read them.
  /** Kept by `Attendance`. */
  sheet: unknown;
  /** Kept by the gate's `Rates`. */
  rates: unknown;

  constructor({ sessionId, roles, account = null }: Identity, player: AnyHandle, character: AnyHandle | null) {
    this.sessionId = sessionId;
    this.roles = Object.freeze([...roles]);
    this.isSpectator = roles.includes(SPECTATOR);
    this.account = account;
    this.player = player;
    this.slot = slotOf(player.netId);
    this.firstCharacter = character;
  }

  get character(): AnyHandle | null {
    return this.firstCharacter?.exists ? this.firstCharacter : null;
  }

  get state(): PlayerState {
    return this.current;
  }

  get isOver(): boolean {
    return this.current === 'left' || this.current === 'failed';
  }

  transition(name: keyof typeof TRANSITIONS): void {
    this.current = nextState<PlayerState, typeof name>(TRANSITIONS, this.current, name);
  }

  invalidateView(log: UndoLog): void {
    log.keep(this, 'viewVersion');
    this.viewVersion++;
  }
}
