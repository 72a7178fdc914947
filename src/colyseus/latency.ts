import { type Client, ClientState, Room } from '@colyseus/core';
import { internalsOf } from './internals.ts';

const colyseus = internalsOf(Room.prototype);

/** Colyseus reads a client's state as it takes a packet, and does no more for one that is leaving. */
class Arrival {
  private run: (() => void) | undefined;

  constructor(run: () => void) {
    this.run = run;
  }

  get state(): ClientState {
    const { run } = this;
    this.run = undefined;
    run?.();
    return ClientState.LEAVING;
  }
}

const NOTHING = Buffer.alloc(0);

/** Colyseus's own method, once it has been seen. Reading a function's name is slow. */
let undelayed: unknown;

/** Whether `simulateLatency` is on. */
export function hasLatency(): boolean {
  const { _onMessage } = colyseus;
  if (_onMessage !== undelayed && _onMessage.name === '_onMessage') undelayed = _onMessage;
  return _onMessage !== undelayed;
}

/**
 * Runs `run` after the delay that `simulateLatency` gives a packet, which is at once without one. Colyseus does not
 * tell the delay. It replaces the method that takes packets, so a stand-in goes through that, and keeps its turn.
 */
export function afterLatency(run: () => void): void {
  if (hasLatency()) colyseus._onMessage.call({}, new Arrival(run) as unknown as Client, NOTHING);
  else run();
}

/** Colyseus delays what is sent and not the close, which would overtake it. */
export function closeAfterLatency(client: Client): void {
  const leave = client.leave.bind(client);
  client.leave = (code, reason) => afterLatency(() => leave(code, reason));
}
