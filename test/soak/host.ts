// The server's side of a random game, and the checks that no forbidden write lands.
import assert from 'node:assert/strict';
import { MainCharacter, Player } from 'shapewire';
import type { Dice } from './dice.ts';
import {
  Beacon,
  Crate,
  Creature,
  Drone,
  isSignedIn,
  News,
  Pose,
  Rally,
  Record,
  SIZE,
  Spark,
  signed,
  timeOf,
  Use,
} from './game.ts';
import type { Oracle } from './oracle.ts';
import type { Stage } from './stage.ts';

export class Host {
  private sim;
  private dice: Dice;
  private oracle: Oracle;
  private fail: Stage['fail'];
  private count: Stage['count'];
  private world;
  private areas = [];
  private versions = new Map();
  private velocities = new Map();
  private stamps = new Map();
  private scopesMade = 0;

  constructor({ sim, dice, oracle, fail, count }: Stage) {
    Object.assign(this, { sim, dice, oracle, fail, count });
    const { room } = sim;
    this.world = room.world;
    room.onOwnershipRequest = () => dice.chance(0.8);
    room.onMoveRequest = () => dice.chance(0.8);
    room.onCreateRequest = () => dice.chance(0.8);
    this.world.onTransfer(Record, (entity) => entity.term++);
    this.world.onCreate(MainCharacter, (character) => (character.position = this.somewhere()));
    this.world.onCreate(Player, (player) => oracle.setTeam(player, dice.pick(['red', 'red', 'blue', null])));
    for (const token of [Pose.field.stamp, Crate.field.touched]) {
      room.checkWrite(token, ({ player, entity, value }) => this.demandCurrent(player, entity, value, 'write'));
    }
    room.checkWrite(Crate.field.note, ({ value }) => Math.min(value, 200));
    room.handle(Use, ({ player }, { crate, term }) => this.demandCurrent(player, crate, signed(0, term), 'command'));
    for (let i = 0; i < 2; i++) this.addArea();
    for (let i = dice.below(25); i >= 0; i--) this.spawn();
  }

  act() {
    const { dice, world } = this;
    for (const [entity, velocity] of this.velocities) {
      if (!entity.exists) this.velocities.delete(entity);
      else this.move(entity, velocity);
    }
    const entities = [...world.query(Record)];
    const players = [...world.query(Player)];
    for (let actions = dice.below(8); actions > 0; actions--) {
      const entity = dice.pick(entities);
      if (!entity?.exists || dice.chance(0.08)) this.spawn();
      else if (dice.chance(0.65)) this.write(entity, entities);
      else this.rearrange(entity, dice.pick(players));
    }
  }

  bump(entity) {
    this.versions.set(entity, ++entity.version);
  }

  check() {
    this.checkIndex();
    for (const entity of this.world.query(Record)) {
      assert.equal(entity.version, this.versions.get(entity) ?? 0, 'a client wrote a server-authoritative field');
      if (!entity.is(Pose)) continue;
      assert.ok(timeOf(entity.stamp) >= (this.stamps.get(entity) ?? 0), 'a value went backwards on the server');
      this.stamps.set(entity, timeOf(entity.stamp));
    }
  }

  /** A target that was deleted is null, for the index too. */
  private checkIndex() {
    const { world } = this;
    const creatures = [...world.query(Creature)];
    for (const target of new Set(creatures.map((each) => each.target))) {
      const found = world.lookupAll(Creature.field.target, target);
      const agrees = creatures.every((each) => found.includes(each) === (each.target === target));
      assert.ok(agrees && found.every((each) => each.exists), 'an index disagrees with its field');
    }
  }

  private demandCurrent(player, entity, value: number, what: string) {
    if (entity.owner !== player) this.fail(new Error(`a ${what} landed on another player's entity`));
    else if (!isSignedIn(value, entity.term)) this.fail(new Error(`a ${what} from an earlier epoch landed`));
  }

  private somewhere() {
    const reach = this.dice.chance(0.9) ? SIZE / 2 : SIZE * 1.2;
    return { x: this.dice.between(-reach, reach), y: this.dice.between(-reach, reach) };
  }

  private addArea() {
    const area = this.world.createArea(`area ${this.scopesMade++ % 1000}`);
    this.areas.push({ area, cells: ['a', 'b'].map((name) => this.world.createCell(area, name)) });
  }

  private anyScope(player?) {
    const { area, cells } = this.dice.pick(this.areas);
    return this.dice.pick([null, null, null, area, area, this.dice.pick(cells), player ?? null]);
  }

  private anyParent() {
    return this.dice.pick([...this.world.query(this.dice.chance(0.1) ? Player : Record)]);
  }

  private attach(entity) {
    const parent = this.anyParent();
    for (let above = parent; above; above = above.parent) if (above === entity) return;
    this.world.attach(entity, parent ?? null);
    this.count('attachments');
  }

  private spawn() {
    const { dice, world, oracle } = this;
    const player = dice.pick([...world.query(Player)]);
    const values = { position: this.somewhere(), label: oracle.newText(), secret: oracle.newText() };
    const parent = dice.chance(0.25) && this.anyParent();
    const options = parent
      ? { parent }
      : { scope: this.anyScope(player), owner: dice.chance(0.3) ? (player ?? null) : null };
    const entity = world.create(dice.pick([Creature, Creature, Crate, Crate, Drone]), values, options);
    if (entity.is(Creature)) entity.target = dice.pick([...world.query(Record)]);
    if (dice.chance(0.1)) world.delete(entity);
  }

  /** What veers goes along a curve, and spins if it can. */
  private move(entity, velocity) {
    const { x, y, veer } = velocity;
    const [cos, sin] = [Math.cos(veer), Math.sin(veer)];
    Object.assign(velocity, { x: x * cos - y * sin, y: y * cos + x * sin });
    entity.position = { x: entity.position.x + x, y: entity.position.y + y };
    if (entity.yaw === undefined) return;
    entity.yaw += veer;
    if (entity.roll)
      entity.roll = { x: 0.6 * Math.sin(entity.yaw), y: 0, z: 0.8 * Math.sin(entity.yaw), w: Math.cos(entity.yaw) };
  }

  private write(entity, entities) {
    const { dice, oracle, sim } = this;
    const edit = (list, item) => {
      if (list.count < 9 && dice.chance(0.6)) list.insert(dice.below(list.count + 1), item);
      else if (list.count > 0 && dice.chance(0.5)) list.set(dice.below(list.count), item);
      else if (list.count > 0) dice.chance(0.1) ? list.clear() : list.removeAt(dice.below(list.count));
    };
    const writes = [
      () => this.bump(entity),
      () => (entity.label = oracle.newText()),
      () => (entity.secret = oracle.newText()),
      () => edit(entity.ledger, dice.below(1000)),
      () => (entity.plan = oracle.newText()),
      () => (dice.chance(0.5) ? edit(entity.orders, dice.below(256)) : (entity.morale = dice.between(0, 1))),
    ];
    if (entity.position) {
      writes.push(
        () => (entity.position = this.somewhere()),
        () =>
          this.velocities.set(entity, {
            x: dice.between(-1, 1),
            y: dice.between(-1, 1),
            veer: dice.pick([0, dice.between(-0.2, 0.2)]),
          }),
        () => this.velocities.delete(entity),
      );
    }
    if (entity.is(Beacon))
      writes.push(
        () => entity.pulse++,
        () => entity.pulse++,
        () => (entity.glow += dice.between(-0.2, 0.2)),
        () => (entity.lit = !entity.lit),
        () => (entity.signal = oracle.newText()),
      );
    if (entity.is(MainCharacter)) writes.push(() => (entity.trail = dice.below(1000)));
    if (entity.is(Pose)) writes.push(() => (entity.stamp = signed(sim.now, entity.term)));
    if (entity.is(Crate)) {
      writes.push(
        () => edit(entity.bag, dice.below(256)),
        () => entity.tags.set(dice.pick(['a', 'b']), dice.below(9)),
        () => (entity.open = !entity.open),
      );
    }
    if (entity.is(Creature)) {
      writes.push(
        () => (entity[dice.pick(['health', 'maxHealth'])] = dice.below(120)),
        () => (entity[dice.pick(['heading', 'warmth'])] += dice.between(-0.15, 0.15)),
        () => (entity.tilt.x = dice.between(-1, 1)),
        () => (entity.target = dice.pick(entities)),
        () => edit(entity.items, { kind: dice.pick(['gold', 'bone', 'pelt']), count: dice.below(9) }),
      );
    }
    for (let count = 1 + dice.below(3); count > 0; count--) dice.pick(writes)();
  }

  private shareVision(player) {
    const { dice, world, oracle } = this;
    if (!oracle.hasRadius) return;
    const placed = [...world.query(Record)].filter(({ position }) => position);
    oracle.centres.set(
      player,
      Array.from({ length: dice.below(4) }, () => dice.pick(placed)),
    );
    world.setView(player, { centres: oracle.centres.get(player) });
  }

  private rearrange(entity, player) {
    const { dice, world, oracle, sim } = this;
    const { area, cells } = dice.pick(this.areas);
    const hide = () => {
      const parity = dice.below(2);
      const rule = (viewer, shown) => (viewer.netId + shown.version) % 2 === parity;
      const audience = dice.pick(['everyone', 'everyone', 'owner', { team: 'red' }, rule]);
      world.showTo(entity, audience);
      oracle.audiences.set(entity, audience);
    };
    const tell = () =>
      sim.room.emit(dice.pick([News, Spark]), { number: oracle.newEvent(entity), about: entity }, { seeing: entity });
    const changes = [hide, tell];
    if (!entity.is(MainCharacter)) {
      const handBack = () => {
        const { owner } = entity;
        world.transfer(entity, player ?? null);
        if (dice.chance(0.5)) world.transfer(entity, owner);
      };
      changes.push(
        () => world.delete(entity),
        () => this.attach(entity),
      );
      if (entity.parent) changes.push(hide, () => world.attach(entity, null));
      else changes.push(() => world.move(entity, this.anyScope(player)), handBack, handBack);
    }
    if (player) {
      changes.push(
        () => world.move(player, dice.chance(0.8) ? area : null),
        () =>
          world.areaOf(player) === area &&
          world[dice.pick(['activate', 'activate', 'deactivate'])](player, dice.pick(cells)),
        () => oracle.setTeam(player, dice.pick(['red', 'red', 'blue', null])),
        () => this.shareVision(player),
        () => sim.room.emit(Rally, { text: oracle.newTextFor('red') }, { team: 'red' }),
      );
    }
    if (dice.chance(0.01)) {
      world.deleteScope(this.areas.shift().area);
      this.addArea();
    } else {
      dice.pick(changes)();
    }
  }
}
