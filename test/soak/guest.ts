// One client of a random game, and the checks on what reaches it.
import assert from 'node:assert/strict';
import type { Dice } from './dice.ts';
import {
  Beacon,
  Blunder,
  Crate,
  Creature,
  Drone,
  isUnconfirmed,
  Marker,
  News,
  Pose,
  Record,
  Shoot,
  SIZE,
  Spark,
  signed,
  timeOf,
  Use,
} from './game.ts';
import { Account } from './ledger.ts';
import type { Oracle } from './oracle.ts';
import type { Stage } from './stage.ts';

/** What an honest client on a bad network, or this one's forgeries, may be told. */
const EXPECTED = [
  'unknownEntity',
  'notOwner',
  'staleEpoch',
  'notWritable',
  'denied',
  'createLimit',
  'outcomeUnknown',
  'offline',
  'overwritten',
  'skipped',
  'timeout',
  'skipped',
  'overwritten',
  'badEntry',
];

/** A connection's last frame and its goodbye go however much is queued. */
const GOODBYE_BYTES = 3200;
/** The goodbye of a client that is cut off has up to 256 refusals that no frame has carried. */
const UNSENT_REFUSAL_BYTES = 256 * 100;

/** No socket shows this buffer, so only acknowledgements bound it. */
const MOST_IN_A_PROXY = 64 * 1024;

export class Guest {
  pendingCalls = 0;
  leaving = false;
  stoppedReading = false;
  reloaded = false;
  private sim;
  private dice: Dice;
  private oracle: Oracle;
  private link;
  private account: Account;
  private steers: boolean;
  /** Writes to contested entities break most replays, so some guests make none while they reconnect. */
  private isPatient: boolean;
  /** The server counts its forgeries among its packets, so it cannot be told truly which of them arrived. */
  private forges: boolean;
  /** By handle: the highest of each counter that it has seen. */
  private highest = new Map();
  private formerHoldings = [];
  private lastNews = 0;
  /** When it heard each refusal. */
  private sparks = new Set();

  constructor(
    readonly client,
    private stage: Stage,
    private parts,
  ) {
    const { sim, dice, oracle } = stage;
    Object.assign(this, { sim, dice, oracle });
    this.link = sim.link(client);
    this.account = new Account(client, parts.ledger, stage);
    this.steers = dice.chance(0.5);
    this.isPatient = dice.chance(0.5);
    this.forges = dice.chance(0.25);
    parts.farewells.watch(client);
    client.onClose(({ reason }) => this.checkClosedFairly(reason));
    client.onRefusal((refusal, subject) => {
      if (subject !== Blunder.name || refusal.code !== 'failed') this.expect(refusal);
    });
    client.onTick((tick) => this.checkView(tick));
    client.on(News, ({ number, about }) => {
      assert.ok(number > this.lastNews, 'an event came twice or out of order');
      // One that was held up may find its entity gone again.
      const { netId, tick } = oracle.events[number - 1];
      const due = tick === client.tick && oracle.at(tick, client.sessionId).has(netId);
      assert.ok(about || !due, 'an event came before its entity');
      this.lastNews = number;
    });
    client.on(Spark, ({ number }) => {
      assert.ok(!this.sparks.has(number), 'an unreliable event came twice');
      this.sparks.add(number);
    });
    if (dice.chance(0.3)) client.parts.outbox.packer.sequence = 2 ** 32 - dice.below(20);
  }

  act() {
    const { client, dice } = this;
    if (client.status === 'closed') return;
    const visible = [...client.world.query(Record)];
    const mine = visible.filter((entity) => entity.isMine);
    if (this.steers) this.parts.steering.steer(client);
    const { account } = this;
    const entries = [() => account.command(), () => account.write(), () => this.track(account.call())];
    if (dice.chance(client.status === 'connected' ? 0.15 : 0.7)) dice.pick(entries)();
    if (this.isPatient && client.status !== 'connected') return;
    for (const entity of mine) if (dice.chance(0.4)) this.write(entity);
    if (!dice.chance(0.3)) return;
    const other = dice.pick(visible);
    const own = dice.pick(mine);
    const deeds = [
      () => this.track(client.requestOwnership(other)),
      () => this.track(client.release(own)),
      () => this.track(client.requestArea(dice.pick([null, 'area 0', 'area 1', 'area 2']))),
      () => this.track(client.requestCell(dice.pick(['a', 'b']), dice.chance(0.7))),
      () => this.track(client.world.confirmed(client.world.create(Marker, { colour: dice.below(256) }))),
      () => own.is(Marker) && this.track(client.world.delete(own)),
      () => own.is(Crate) && client.send(Use, { crate: own, term: own.term }),
      () => own.is(Crate) && client.send(Use, { crate: own, term: own.term }),
      () => client.send(Blunder),
      () => client.send(Shoot, { renderTick: client.clock.renderTick }),
    ];
    if (this.forges && client.status === 'connected' && dice.chance(0.3)) this.forge(other);
    else dice.pick(deeds)();
  }

  /** Its answer shows that nothing which this guest sent is still held up on the WebSocket. */
  callLast() {
    this.track(this.account.call());
  }

  /** It goes by itself, or asks to be kicked. */
  leave() {
    this.leaving = true;
    if (this.dice.chance(0.6)) void this.client.leave();
    else this.track(this.parts.farewells.quit(this.client));
  }

  check(mostQueued: number) {
    const { client, link, oracle } = this;
    const isOpen = this.sim.room.world.get(client.player.netId)?.connected;
    const lastBytes = this.stoppedReading ? UNSENT_REFUSAL_BYTES : GOODBYE_BYTES;
    assert.ok(
      link.bufferedBytes <= (link.proxied ? MOST_IN_A_PROXY : mostQueued) + (isOpen ? 0 : lastBytes),
      `${link.bufferedBytes} bytes are queued`,
    );
    link.sent.length = 0;
    for (const { bytes } of link.received.splice(0)) {
      for (const [text] of Buffer.from(bytes)
        .toString('latin1')
        .matchAll(/#\d+#|session\d+/g)) {
        // Other bytes can spell a text by chance, but hardly with its length in front.
        const prefixed = Buffer.from(bytes).includes(`${String.fromCharCode(text.length)}${text}`, 0, 'latin1');
        assert.ok(
          !prefixed || oracle.mayRead(text, client.sessionId),
          `${client.sessionId} was sent the hidden text ${text}`,
        );
      }
    }
    for (const entity of client.world.query(Record)) {
      // An owner's own write shows at once, and the server may never get it.
      const stamp = entity.is(Pose) && !entity.isMine ? timeOf(entity.stamp) : undefined;
      const now = [entity.version, entity.is(Beacon) ? entity.pulse : 0, stamp];
      const before = this.highest.get(entity) ?? now;
      assert.ok(
        !now.some((value, i) => value < before[i]),
        `${client.sessionId} saw ${entity.netId} go from ${before} back to ${now}`,
      );
      this.highest.set(entity, now);
    }
  }

  /** Runs once the network has healed and the game stands still. */
  checkAtRest() {
    const { client } = this;
    if (client.status === 'closed') return;
    if (this.steers) this.parts.steering.checkPrediction(client);
    this.steers = false;
    for (const { netId, isHunting } of client.world.query(Creature)) {
      const { target } = this.sim.room.world.get(netId);
      assert.equal(isHunting, target !== null, `a computed value of ${netId} disagrees with its input`);
    }
  }

  /** What a page had not delivered is lost when it is reloaded. */
  audit() {
    if (!this.forges && !this.reloaded) this.account.audit();
  }

  /** A guest may run into a limit only if it stops reading. */
  private checkClosedFairly(reason: string) {
    const fair = ['left', 'connectionLost'];
    if (this.stoppedReading) fair.push('queuedBytes');
    if (this.parts.farewells.ended.has(this.client.sessionId)) fair.push('kicked', 'closed');
    assert.ok(fair.includes(reason), `a client was closed for ${reason}`);
  }

  private checkView(tick: number) {
    const { client } = this;
    // Until a resumed view is complete, the client still has what it saw before the drop.
    if (!client.synced) return;
    const entitled = this.oracle.at(tick, client.sessionId);
    for (const entity of client.world.query()) {
      if (isUnconfirmed(entity)) continue;
      assert.ok(
        entitled.has(entity.netId),
        `${client.sessionId} has ${entity.netId} on tick ${tick}, and may not see it`,
      );
      assert.equal(
        entity.isMine,
        entitled.get(entity.netId),
        `${client.sessionId} is wrong about owning ${entity.netId} on tick ${tick}`,
      );
      if (entity.isMine || entity.plan === undefined) continue;
      this.stage.count('teamFields');
      assert.ok(
        this.oracle.wereTeammates(tick, client.player.netId, entity.$row.ownerId) !== false,
        `${client.sessionId} reads another team's field of ${entity.netId} on tick ${tick}`,
      );
    }
  }

  private write(entity) {
    const { dice, client } = this;
    const value = signed(this.sim.now, entity.term);
    if (entity.is(Pose)) entity.override(Pose.field.stamp, value);
    if (entity.is(Pose) && dice.chance(0.5)) entity.override(Pose.field.aim, dice.between(-180, 180));
    if (entity.is(Marker)) entity.override(Marker.field.colour, dice.below(256));
    const nearby = () => {
      const step = (at: number) => Math.max(-SIZE, Math.min(SIZE - 1, at + dice.between(-2, 2)));
      return { x: step(entity.position.x), y: step(entity.position.y) };
    };
    if (entity.is(Drone)) entity.override(Drone.field.position, nearby());
    if (entity.is(Drone)) entity.override(Drone.field.yaw, entity.yaw + 0.1);
    if (!entity.is(Crate)) return;
    this.formerHoldings.push({ netId: entity.netId, epoch: entity.$row.epoch, value });
    const writes = [
      () => entity.override(Crate.field.touched, value),
      () => entity.override(Crate.field[dice.pick(['note', 'mark'])], dice.below(256)),
      () => entity.override(Crate.field.position, nearby()),
      () => {
        const stop = client.map(Crate, {
          pull: (crate, collections) => (crate === entity ? this.edit(collections) : undefined),
        });
        client.update();
        stop();
      },
    ];
    dice.pick(writes)();
  }

  private edit({ bag, tags }) {
    const { dice } = this;
    if (bag.count < 9 && dice.chance(0.6)) bag.insert(dice.below(bag.count + 1), dice.below(256));
    else if (bag.count > 0) bag.removeAt(dice.below(bag.count));
    if (dice.chance(0.5)) tags.set(dice.pick(['a', 'b', 'c']), dice.below(9));
    else tags.remove(dice.pick(['a', 'b', 'c']));
  }

  /** A write that no honest client sends: to a forbidden field, to another's entity, or from an epoch that is over. */
  private forge(entity) {
    const { dice, client } = this;
    const { stream } = client.parts.outbox;
    const former = dice.pick(this.formerHoldings);
    const replayed = former && client.world.get(former.netId);
    let forged = { entity, epoch: entity.$row.epoch, name: 'version', value: 1e6 };
    if (replayed && replayed.$row.epoch !== former.epoch) forged = { ...former, entity: replayed, name: 'touched' };
    else if (!entity.isMine && entity.is(Crate)) forged = { entity, epoch: 0, name: 'touched', value: 0 };
    const archetype = forged.entity.$row.table.layout;
    const values = [[archetype.fields.find(({ name }) => name === forged.name), forged.value]];
    const records = [{ entity: forged.entity.netId, archetype, epoch: forged.epoch, values }];
    const sequence = (client.parts.outbox.packer.sequence + 1) >>> 0;
    const packet = { kind: 'writes', seenTick: client.tick + 100, sequence, records };
    // Through the client's own stream, or the server's count of it would be off.
    stream.push(stream.prepare(packet));
  }

  private track(promise) {
    this.pendingCalls++;
    promise.catch((error) => this.expect(error)).finally(() => this.pendingCalls--);
  }

  private expect(error) {
    if (!EXPECTED.includes(error.code)) this.stage.fail(error);
  }
}
