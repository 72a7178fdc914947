// Kicks and closes, and the check that a client's last frame has all that came before them.
import assert from 'node:assert/strict';
import { Beacon, Creature, Farewell, isUnconfirmed, Quit, Record } from './game.ts';
import type { Stage } from './stage.ts';

/** Reliable, unreliable, lazy and computed values, as a client holds them. */
const valuesOf = (entity, isHunting: boolean) => ({
  version: entity.version,
  ...(entity.is(Beacon) && { pulse: entity.pulse, glow: Math.fround(entity.glow), lit: entity.lit }),
  ...(entity.is(Creature) && { warmth: Math.fround(entity.warmth), isHunting }),
});

interface Owed {
  /** By net id: the values on the tick of the last frame. */
  state?: Map<number, object>;
  heardEvent?: boolean;
  awaitsReply?: boolean;
}

export class Farewells {
  /** The sessions that the room has ended. */
  readonly ended = new Set<string>();
  /** By session id: its client, and what the connection that it has now is owed. */
  private clients = new Map();
  private owed = new Map<string, Owed>();

  constructor(
    private stage: Stage,
    private touch: (entity) => void,
  ) {
    stage.sim.room.handle(Quit, ({ player }) => {
      const owed = this.kick(player);
      if (owed) owed.awaitsReply = true;
      return {};
    });
  }

  watch(client) {
    const { sessionId } = client;
    this.clients.set(sessionId, client);
    this.owed.delete(sessionId);
    client.on(Farewell, () => this.owed.has(sessionId) && (this.owed.get(sessionId).heardEvent = true));
    // A last frame is lost with its connection, like any other.
    client.onStatus((status) => status === 'reconnecting' && this.owed.delete(sessionId));
    client.onClose(({ reason }) => this.clients.get(sessionId) === client && this.checkLastFrame(client, reason));
  }

  /** A call whose handler kicks its sender. */
  async quit(client) {
    const refusal = await client.call(Quit).then(
      () => undefined,
      (error) => error,
    );
    const owed = this.owed.get(client.sessionId);
    if (!refusal && owed) owed.awaitsReply = false;
    else if (refusal) throw refusal;
  }

  kick(player) {
    const { room } = this.stage.sim;
    const client = room.clientOf(player);
    const owed = this.bid(player);
    if (client && player.connected && this.stage.dice.chance(0.5)) client.leave();
    else room.kickClient(player.sessionId);
    return owed;
  }

  close(players) {
    for (const player of players) this.bid(player);
    return this.stage.sim.room.disconnect();
  }

  /** Runs just before a tick is sent. */
  record() {
    const { world } = this.stage.sim.room;
    for (const owed of this.owed.values())
      owed.state ??= new Map([...world.query(Record)].map((each) => [each.netId, valuesOf(each, !!each.target)]));
  }

  private bid(player): Owed | undefined {
    const { sessionId } = player;
    if (this.ended.has(sessionId)) return undefined;
    this.ended.add(sessionId);
    this.touch(player.character);
    this.stage.sim.room.emit(Farewell, {}, { player });
    if (this.clients.get(sessionId)?.status === 'connected') this.owed.set(sessionId, {});
    return this.owed.get(sessionId);
  }

  private checkLastFrame(client, reason: string) {
    const { sessionId } = client;
    const owed = this.owed.get(sessionId);
    if (!owed || !['kicked', 'closed'].includes(reason)) return;
    this.stage.count(reason === 'kicked' ? 'lastFramesOfKicks' : 'lastFramesOfCloses');
    assert.ok(owed.heardEvent, `${sessionId} was closed without its last event`);
    for (const entity of client.world.query(Record)) {
      if (isUnconfirmed(entity)) continue;
      const held = JSON.stringify(valuesOf(entity, entity.isHunting));
      const sent = JSON.stringify(owed.state.get(entity.netId));
      assert.ok(
        held === sent,
        `${sessionId} was closed without its last state: ${entity.netId} is ${held}, not ${sent}`,
      );
    }
    // The call's promise may settle in this same turn.
    setImmediate(
      this.stage.guard(() => assert.ok(!owed.awaitsReply, `${sessionId} was closed without its last reply`)),
    );
  }
}
