import { Client } from '@colyseus/sdk';
import type { BotMaker } from '../peer.ts';
import { declareState, MARK, STEER } from './state.ts';

export const makeBots: BotMaker = (setup, address, roomId) => {
  const client = new Client(address);
  const { State } = declareState(setup);
  return async (events) => {
    const room = await client.joinById(roomId, {}, State);
    const dropped = (code: number): void => events.dropped(`closed with ${code}`);
    room.reconnection.enabled = false;
    room.onMessage(MARK, () => events.marked(0));
    room.onLeave(dropped);
    await new Promise((resolve) => room.onStateChange.once(resolve));
    return {
      sessionId: room.sessionId,
      onDatagrams: false,
      steer: (yaw) => room.send(STEER, yaw),
      view: () =>
        [...room.state.bodies].map(([id, { x, y, z, yaw, hp, name }]) => ({ id, x, y, z, yaw, hp, name, lean: 0 })),
      leave() {
        room.onLeave.remove(dropped);
        return room.leave();
      },
    };
  };
};
