import { once } from 'node:events';
import { createServer } from 'node:http';
import { Deferred } from '@colyseus/core';
import { build } from 'esbuild';
import express from 'express';
import { MainCharacter } from 'shapewire';
import { replicatedRoom, serve } from 'shapewire/server';
import { expect, it, onTestFinished } from 'vitest';
import { openInFirefox } from '../support/firefox.ts';
import { eventually } from '../support/live.ts';
import { ROOT } from '../support/typecheck.ts';
import { Ball, yard } from '../support/yard.ts';

/** Serves the page from an origin of its own, as Vite does. */
async function servePage(): Promise<string> {
  const entryPoints = ['test/support/programs/signing-in-page.ts'];
  const { outputFiles } = await build({ entryPoints, absWorkingDir: ROOT, bundle: true, format: 'esm', write: false });
  const site = createServer(({ url }, response) => {
    const isScript = url === '/page.js';
    response.setHeader('Content-Type', isScript ? 'text/javascript' : 'text/html');
    response.end(isScript ? outputFiles[0].text : '<script type="module" src="/page.js"></script>');
  });
  await once(site.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void site.close().closeAllConnections());
  return `http://localhost:${site.address().port}`;
}

it("signs Firefox in from another port of localhost, and plays over datagrams, with serve's defaults", async () => {
  const joined = new Deferred();
  class Yard extends replicatedRoom(yard) {
    ball = this.world.create(Ball);
    static async onAuth(token) {
      return token === 'token-of-Red';
    }
    onJoin(client) {
      joined.resolve({ room: this, client });
    }
    onTick() {
      this.ball.step++;
    }
  }
  const server = await serve({
    rooms: { yard: Yard },
    express: (app) =>
      app.post('/sign-in', express.json(), ({ body }, response) => response.json({ token: `token-of-${body.name}` })),
    env: { PORT: '0', LOG_LEVEL: 'silent' },
    signals: false,
  });
  onTestFinished(() => server.close());
  const firefox = openInFirefox(`${await servePage()}/?server=${server.url}`);
  const ended = firefox.exited.then(() => Promise.reject(new Error(`Firefox has ended: ${firefox.output()}`)));
  const { room, client } = await Promise.race([joined.promise, ended]);
  const player = room.playerOf(client);
  await eventually(() => expect(room.channelOf(player)).toBe('datagram'));

  // With the WebSocket neither read nor written, only datagrams can take the step there and back.
  client.ref.pause();
  client.ref._socket.cork();
  const { step } = room.ball;
  await eventually(() => expect(room.world.query(MainCharacter).first().x).toBeGreaterThan(step + 3));
  client.ref._socket.uncork();
  client.ref.resume();
});
