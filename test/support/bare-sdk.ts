import { Client, registerSerializer } from '@colyseus/sdk';

class Deaf {
  setState() {}
  patch() {}
  getState() {}
  teardown() {}
}

/** Joins a replicated room with Colyseus's own SDK, which ignores all of our packets. */
export function joinBare(url: string, roomName: string) {
  registerSerializer('shapewire', Deaf);
  return new Client(url).join(roomName, { shapewire: '2' });
}
