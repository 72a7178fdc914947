import assert from 'node:assert/strict';
import type { Auditor } from './auditor.ts';
import { type Holdings, holdingsIn, holdingsOf } from './holdings.ts';
import type { Stage } from './stage.ts';

interface Stay {
  readonly market;
  readonly player;
  /** What they had as they left. */
  had?: Holdings;
}

/** A new account whose join has failed loses its character first. */
const holdingsOfPlayer = (player) => holdingsOf([player, player.character ?? []].flat());

/** Follows each account from one stay to the next, in any room. */
export class Accounts {
  private readonly stays = new Map<string, Stay>();

  constructor(
    private stage: Stage,
    private auditor: Auditor,
  ) {}

  arrive(market, player) {
    const { auditor, stage } = this;
    // One that wakes from a pause may finish a join with an account that has been taken from it, and can store nothing.
    if (!auditor.isEnrolled(market.holder)) return;
    const name = market.room.world.accountOf(player);
    const has = holdingsOfPlayer(player);
    const last = this.stays.get(name);
    this.stays.set(name, { market, player });
    assert.deepEqual(has, holdingsIn(auditor.imageOf({ kind: 'account', name })), `${name} loaded what is not stored`);
    if (!last || last.market.mayHaveLost) return;
    assert.ok(last.had || !auditor.isEnrolled(last.market.holder), `${name} is signed in twice`);
    // A room may close on a player whose hook has not finished.
    assert.deepEqual(has, last.had ?? holdingsOfPlayer(last.player), `${name} did not get all that they had`);
    stage.count(last.market === market ? 'returnsToOneRoom' : 'returnsToAnother');
  }

  depart(market, player) {
    const stay = this.stays.get(market.room.world.accountOf(player));
    if (stay?.player === player) stay.had = holdingsOfPlayer(player);
  }
}
