import { type IRoomCache, matchMaker } from '@colyseus/core';
import { namesWorld } from '../../colyseus/worlds.ts';
import type { Eligibility } from './eligibility.ts';

/** The open room that Colyseus would choose, if it chose only among those where this client can play. */
export async function findOpenRoom(
  roomName: string,
  filter: object,
  eligibility: Eligibility | undefined,
): Promise<IRoomCache | undefined> {
  const first = await matchMaker.findOneRoomAvailable(roomName, filter);
  // A saved world has no other room. That one refuses the client by name, unless its process turns out to be dead.
  if (!first || !eligibility || namesWorld(filter) || (await eligibility.among([first.processId])).length > 0)
    return first;
  const open = { locked: false, name: roomName, private: false, ...filter };
  const rooms = await matchMaker.query(open, matchMaker.getHandler(roomName).sortOptions);
  const processIds = await eligibility.among(rooms.map(({ processId }) => processId));
  return rooms.find(({ processId }) => processIds.includes(processId));
}
