import { definePlugins, Room, RoomPlugin, ServerError } from '@colyseus/core';
import { Client } from '@colyseus/sdk';
import { describe, expect, it } from 'vitest';
import { bankRoom } from '../support/served.ts';
import { joinBank, serveBank } from '../support/serving.ts';

class Ban extends RoomPlugin {
  pluginName = 'ban';
  onAuth() {
    throw new ServerError(403, 'banned');
  }
}

describe("a plugin's onAuth holds for a class's first room", () => {
  const guarded = (Base) =>
    class extends Base {
      plugins = definePlugins([new Ban()]);
      onAuth() {
        return true;
      }
    };

  it.each([
    ['a replicated room', bankRoom()],
    ['a plain room', Room],
  ])('under serve, in %s', async (_, Base) => {
    const server = await serveBank({}, { rooms: { bank: guarded(Base) } });
    const enter = () =>
      Base === Room ? new Client(server.url).create('bank') : joinBank(server, { method: 'create' });
    for (let room = 0; room < 2; room++) await expect(enter()).rejects.toThrow('banned');
  });
});
