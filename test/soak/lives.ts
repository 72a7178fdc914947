// The room's onJoin and onLeave, slow and failing, and the checks on a player's life.
import assert from 'node:assert/strict';
import { MainCharacter, Player } from 'shapewire';
import { Crate, Drone, Record } from './game.ts';
import type { Stage } from './stage.ts';

/** How one join is to go. A client gives it as its options. */
export interface JoinPlan {
  readonly ticks: number;
  readonly outcome: 'finish' | 'throw' | 'kick' | 'kickAndThrow';
}

const MADE_FOR_IT = Symbol('made for the player');

const rootOf = (entity) => (entity.parent ? rootOf(entity.parent) : entity);

interface Life {
  /** How many entities had been made when it began. */
  readonly since: number;
  /** What a player who is not yet shown holds: each entity with who had it before, or `MADE_FOR_IT`. */
  readonly holdings: Map<object, unknown>;
  /** The same for all that it has ever held. */
  readonly everHeld: Map<object, unknown>;
  finished: boolean;
  leaves: number;
}

export class Lives {
  private lives = new Map<object, Life>();
  private births = new WeakMap<object, number>();
  private made = 0;
  private closing = false;

  constructor(private stage: Stage) {
    const { world } = stage.sim.room;
    world.onCreate(Record, (entity) => {
      if (stage.isBlundering) return;
      this.births.set(entity, ++this.made);
      this.noteHeld(entity, null);
    });
    world.onTransfer(Record, (entity, from) => {
      if (stage.isBlundering) return;
      const state = from?.exists && world.stateOf(from);
      const holdings = this.lives.get(from)?.holdings;
      // Once it is back with a lender who is away, its tags may pass it on at once.
      const isBack = state === 'failed' && entity.owner !== null && holdings?.get(entity) === entity.owner;
      if (state === 'joining' || isBack) holdings?.delete(entity);
      this.noteHeld(entity, from);
    });
    world.onDelete(Record, (entity) => {
      if (stage.isBlundering) return;
      const { owner, scope } = entity;
      // What is in a player's scope may go with the player, whoever lent it.
      if (scope?.kind === 'player' || (owner && world.stateOf(owner) === 'joining'))
        for (const { holdings } of this.lives.values()) holdings.delete(entity);
    });
    world.onDelete(
      Player,
      stage.guard((player) => this.checkEnd(player)),
    );
  }

  async join(client, { ticks, outcome }: JoinPlan) {
    const { sim, oracle, count } = this.stage;
    const { room } = sim;
    const player = room.playerOf(client);
    const life = { since: this.made, holdings: new Map(), everHeld: new Map(), finished: false, leaves: 0 };
    const wait = (share: number) => new Promise((done) => room.clock.setTimeout(done, ticks * 50 * share));
    this.lives.set(player, life);
    oracle.joining.add(client.sessionId);
    this.furnish(player);
    if (ticks > 0) await wait(0.5);
    if (outcome.startsWith('kick')) room.kickClient(client.sessionId);
    if (ticks > 0) await wait(0.5);
    this.stage.guard(() => this.furnish(room.playerOf(client)))();
    count(outcome === 'finish' ? (ticks > 0 ? 'slowJoins' : 'joins') : 'failedJoins');
    if (outcome === 'throw' || outcome === 'kickAndThrow') throw new Error(NO_ACCOUNT);
    life.finished = true;
    if (outcome === 'finish' && !this.closing) oracle.joining.delete(client.sessionId);
  }

  leave(client) {
    const life = this.lives.get(this.stage.sim.room.playerOf(client));
    assert.ok(life.finished, `onLeave ran for ${client.sessionId}, whose onJoin had not finished`);
    assert.equal(++life.leaves, 1, `onLeave ran twice for ${client.sessionId}`);
  }

  /** Nobody whose join finishes from now on may be shown. */
  noteClosing() {
    this.closing = true;
  }

  checkNoneIsJoining() {
    const { oracle } = this.stage;
    for (const { sessionId } of this.lives.keys())
      assert.ok(!oracle.joining.has(sessionId), `the failed join of ${sessionId} left its player behind`);
  }

  checkAllHaveLeft() {
    assert.equal(this.lives.size, 0, 'the room closed, and a player never left');
  }

  /** As a game that loads an account: names the character, makes things for it, and lends it one. */
  private furnish(player) {
    const { sim, dice, oracle } = this.stage;
    const { world } = sim.room;
    const values = () => ({ label: oracle.newText(), secret: oracle.newText() });
    player.character.label = oracle.newText();
    if (dice.chance(0.4)) world.create(dice.pick([Crate, Drone]), values(), { owner: player });
    if (dice.chance(0.2)) world.create(Drone, values(), { scope: player });
    const lent = dice.pick([...world.query(Record)]);
    if (dice.chance(0.2)) world.create(Drone, values(), { parent: player.character });
    if (!dice.chance(0.4) || lent.is(MainCharacter)) return;
    if (lent.parent || dice.chance(0.3)) world.attach(lent, dice.pick([player, player.character]));
    else world.transfer(lent, player);
  }

  private noteHeld(entity, from) {
    const life = this.lives.get(entity.owner);
    if (!life || !this.stage.oracle.joining.has(entity.owner.sessionId)) return;
    const before = life.everHeld.has(entity) ? life.everHeld.get(entity) : MADE_FOR_IT;
    const isNew = this.births.get(entity) > life.since && !from && before === MADE_FOR_IT;
    const isHandedBack = from?.exists && this.stage.sim.room.world.stateOf(from) === 'failed';
    const lender = isHandedBack ? before : isNew ? MADE_FOR_IT : from;
    life.holdings.set(entity, lender);
    life.everHeld.set(entity, lender);
  }

  private checkEnd(player) {
    const { sessionId } = player;
    const { finished, leaves, holdings } = this.lives.get(player);
    this.lives.delete(player);
    assert.ok(leaves > 0 || !finished, `onLeave never ran for ${sessionId}`);
    if (!this.stage.oracle.joining.has(sessionId)) return;
    for (const [entity, lender] of holdings) {
      // What is inside the player goes once this listener has run.
      if (lender === MADE_FOR_IT)
        assert.ok(!entity.exists || rootOf(entity) === player, `the failed join of ${sessionId} left an entity behind`);
      else {
        // One that is back in its parent has the owner that the parent has by now.
        const isBack =
          entity.exists &&
          (entity.parent ? entity.owner !== player : entity.owner === (lender?.exists ? lender : null));
        assert.ok(isBack, `the failed join of ${sessionId} did not hand back what was lent`);
      }
    }
  }
}

export const NO_ACCOUNT = 'the account could not be loaded';
