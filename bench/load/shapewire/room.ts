import type { Client } from '@colyseus/core';
import { type Entity, replicatedRoom } from 'shapewire/server';
import type { RoomMaker } from '../peer.ts';
import { fitsSixteenBits, sideFor, TICK_RATE, type Unit, WORLD } from '../rules.ts';
import { type Actor, Scenario } from '../scenario.ts';
import { type Body, Creature, gameFor, type LoadGame, Mark, Pose, Steer } from './game.ts';

type Handle = Entity<LoadGame, typeof Body>;

const valuesOf = ({ x, y, z, yaw, hp, name }: Unit) => ({ position: { x, y, z }, yaw, hp, name });

function bind(actor: Actor<Handle>, body: Handle): void {
  actor.body = body;
  actor.id = String(body.netId);
}

export const makeRoom: RoomMaker = (setup) => {
  const side = sideFor(setup.entities);
  return class extends replicatedRoom(gameFor(setup), {
    tickRate: TICK_RATE,
    grid: { min: 0, max: side, bits: fitsSixteenBits(side) ? 16 : 24, axes: 'xz' },
    viewRadius: WORLD.radius,
  }) {
    readonly scenario: Scenario<Handle> = new Scenario<Handle>(setup, {
      spawn: (actor) => bind(actor, this.world.create(Creature, valuesOf(actor))),
      despawn: ({ body }) => this.world.delete(body),
      move({ body, x, y, z, yaw }) {
        body.position = { x, y, z };
        body.yaw = yaw;
      },
      damage({ body, hp }) {
        body.hp = hp;
      },
    });

    get datagramBytes(): number {
      return this.stats.bytesSent.datagram;
    }

    override onCreate(): void {
      this.handle(Steer, ({ client }, { yaw }) => this.scenario.steer(client.sessionId, yaw));
    }

    override onJoin(client: Client): void {
      const player = this.playerOf(client);
      const actor = this.scenario.join(client.sessionId);
      bind(actor, Object.assign(player.character as Handle, valuesOf(actor)));
      // The Schema room sends no list of who is online, so this one does not either.
      this.world.showTo(player, 'owner');
    }

    override onLeave(client: Client): void {
      this.scenario.characters.delete(client.sessionId);
    }

    override onTick(seconds: number): void {
      this.scenario.step(seconds);
    }

    truth(): Unit[] {
      const posed = setup.poses !== 'none';
      return [...this.scenario.units, ...this.scenario.characters.values()].map(({ body, ...unit }) => ({
        ...unit,
        lean: posed && body.is(Pose) ? body.lean : 0,
      }));
    }

    mark(): void {
      this.emit(Mark, { tick: this.world.tick }, 'everyone');
    }
  };
};
