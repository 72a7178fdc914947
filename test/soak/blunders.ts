// Handlers that change all they can and then fail, and the check that nothing of it is left.
import assert from 'node:assert/strict';
import { MainCharacter, Player } from 'shapewire';
import { bindingOf } from '../../src/colyseus/room.ts';
import { Blunder, Crate, Creature, Drone, News, Record } from './game.ts';
import type { Stage } from './stage.ts';

export const BLUNDER = 'a handler blundered';

const idOf = (entity) => entity?.netId;
const isInside = (entity, outer) => entity !== null && (entity === outer || isInside(entity.parent, outer));

export class Blunders {
  private world;
  private before: unknown;

  constructor(private stage: Stage) {
    const { room } = stage.sim;
    const { undo } = bindingOf(room).engine.model;
    const attempt = undo.attempt.bind(undo);
    this.world = room.world;
    room.handle(Blunder, stage.dice.chance(0.5) ? this.blunder : async () => this.blunder());
    // No hook runs between a failure and the next packet.
    undo.attempt = (...values) => {
      try {
        return attempt(...values);
      } finally {
        if (stage.isBlundering) stage.guard(() => this.check())();
      }
    };
  }

  private blunder = () => {
    const { stage } = this;
    this.before = this.state();
    stage.isBlundering = true;
    for (let count = 1 + stage.dice.below(10); count > 0; count--) stage.guard(() => this.change())();
    throw new Error(BLUNDER);
  };

  private check() {
    this.stage.isBlundering = false;
    this.stage.count('blunders');
    assert.deepEqual(this.state(), this.before, 'a failed handler left its mark');
  }

  private state() {
    return [...this.world.query(Record)].map((entity) => [
      entity.toJSON(),
      [entity.owner, entity.parent, ...entity.children].map(idOf),
      [entity.scope?.name, entity.scope?.exists, idOf(entity.scope?.master)],
    ]);
  }

  /** The oracle hears of none of this, so it takes whatever reaches a client for a leak. */
  private change() {
    const { world } = this;
    const { dice, sim } = this.stage;
    const anyEntity = () => dice.pick([...world.query(Record)]);
    const [entity, other, player] = [anyEntity(), anyEntity(), dice.pick([...world.query(Player)])];
    const area = world.area(`area ${dice.below(4)}`) ?? null;
    const changes = [
      () => entity.version++,
      () => (entity.ledger.count > 0 ? entity.ledger.removeAt(0) : entity.ledger.add(1)),
      () => entity.position && entity.setPosition(dice.between(-50, 50), 0),
      () => world.create(dice.pick([Creature, Crate, Drone]), {}, { owner: player, scope: area }),
      () => world.showTo(entity, dice.pick(['everyone', 'owner', { team: 'red' }])),
      () => world.setTeam(player, dice.pick(['red', null])),
      () => world.move(player, area),
      () => area && world.deleteScope(area),
      () => sim.room.emit(News, { number: 0, about: entity }, 'everyone'),
    ];
    if (entity.is(Creature)) changes.push(() => (entity.target = other));
    if (entity.is(Crate))
      changes.push(
        () => entity.tags.remove('a'),
        () => (entity.open = !entity.open),
      );
    if (!entity.is(MainCharacter))
      changes.push(
        () => world.delete(entity),
        () => world.attach(entity, isInside(other, entity) ? null : other),
        () => entity.parent || world.transfer(entity, player),
        () => entity.parent || world.move(entity, dice.pick([area, player])),
      );
    dice.pick(changes)();
  }
}
