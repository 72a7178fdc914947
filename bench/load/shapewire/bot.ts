import { Client } from '@colyseus/sdk';
import { join } from 'shapewire/client';
import type { BotMaker } from '../peer.ts';
import { Body, gameFor, Mark, Pose, Steer } from './game.ts';

export const makeBots: BotMaker = (setup, address, roomId) => {
  const client = new Client(address);
  const posed = setup.poses !== 'none';
  return async (events) => {
    const room = await join(gameFor(setup), client, roomId, {
      method: 'joinById',
      datagrams: setup.poses === 'datagram',
    });
    const { character } = room;
    room.on(Mark, ({ tick }) => events.marked(room.tick - tick));
    // A drop that the client recovers from is a drop all the same.
    const stopWatching = room.onStatus((status) => events.dropped(status));
    await room.whenSynced();
    return {
      sessionId: room.sessionId,
      get onDatagrams() {
        return room.channel === 'datagram';
      },
      steer(yaw) {
        room.send(Steer, { yaw });
        if (posed) character.override(Pose.field.lean, (character.lean + 1) % 256);
      },
      view: () =>
        [...room.world.query(Body)].map((body) => ({
          id: String(body.netId),
          ...body.position,
          yaw: body.yaw,
          hp: body.hp,
          name: body.name,
          lean: posed && body.is(Pose) ? body.lean : 0,
        })),
      leave() {
        stopWatching();
        return room.leave();
      },
    };
  };
};
