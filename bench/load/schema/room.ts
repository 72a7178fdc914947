import { type Client, Room } from '@colyseus/core';
import { Encoder, StateView } from '@colyseus/schema';
import type { RoomMaker } from '../peer.ts';
import { sideFor, TICK_RATE, type Unit } from '../rules.ts';
import { type Actor, Scenario } from '../scenario.ts';
import { declareState, MARK, STEER, type State } from './state.ts';
import { type Placed, Views } from './views.ts';

// Large enough that no patch overflows it and is encoded twice.
Encoder.BUFFER_SIZE = 16 << 20;

/** The same game on @colyseus/schema, set up as in bench/schema-subject.mjs. */
export const makeRoom: RoomMaker = (setup) => {
  const declared = declareState(setup);
  return class extends Room<{ state: State }> {
    scenario!: Scenario<Placed>;
    readonly datagramBytes = 0;
    override state = new declared.State();
    private readonly views = new Views(sideFor(setup.entities));
    private nextKey = 0;

    override onCreate(): void {
      this.scenario = new Scenario<Placed>(setup, {
        spawn: (actor) => this.spawn(actor),
        despawn: (actor) => this.despawn(actor),
        move: ({ body: placed, x, y, z, yaw }) => {
          const { body } = placed;
          body.x = x;
          body.y = y;
          body.z = z;
          body.yaw = yaw;
          this.views.move(placed, x, z);
        },
        damage({ body: placed, hp }) {
          placed.body.hp = hp;
        },
      });
      this.onMessage(STEER, (client, yaw: unknown) => {
        if (Number.isFinite(yaw)) this.scenario.steer(client.sessionId, yaw as number);
      });
      // One timer steps the game and sends the patch, so that a tick here is what it is in the other room.
      this.setTimestep(() => {
        this.scenario.step(1 / TICK_RATE);
        this.broadcastPatch();
      }, 1000 / TICK_RATE);
      this.patchRate = null;
    }

    override onJoin(client: Client): void {
      client.view = new StateView();
      this.spawn(this.scenario.join(client.sessionId), client.view);
    }

    override onLeave({ sessionId }: Client): void {
      const character = this.scenario.characters.get(sessionId);
      if (character) this.despawn(character);
      this.scenario.characters.delete(sessionId);
    }

    truth(): Unit[] {
      return [...this.scenario.units, ...this.scenario.characters.values()].map(({ body: _, ...unit }) => unit);
    }

    mark(): void {
      this.broadcast(MARK, null, { afterNextPatch: true });
    }

    private spawn(actor: Actor<Placed>, view?: StateView): void {
      const { x, y, z, yaw, hp, name } = actor;
      const body = new declared.Body({ x, y, z, yaw, hp, name });
      actor.id = (this.nextKey++).toString(36);
      this.state.bodies.set(actor.id, body);
      actor.body = this.views.add(body, x, z, view);
    }

    private despawn({ id, body }: Actor<Placed>): void {
      this.views.remove(body);
      this.state.bodies.delete(id);
    }
  };
};
