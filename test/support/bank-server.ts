// The server that tests run in a process of its own.
import { pbkdf2 } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { definePlugins, matchMaker, ServerError } from '@colyseus/core';
import { UniqueSessionPlugin } from 'colyseus/plugins/unique-session';
import { listRooms, replicatedRoom, serve } from 'shapewire/server';
import { bankRoom, lobby, OpenBank } from './served.ts';

class Bank extends bankRoom() {
  onJoin(_, options) {
    for (let line = 0; line < (options.kilobytesToLog ?? 0); line++) this.log.info({ line }, 'x'.repeat(900));
    if (options.fault === 'rejection') void Promise.reject(new Error('a forgotten await'));
    if (options.fault === 'exception')
      setTimeout(() => {
        throw new Error('a stray timer');
      });
  }

  async onDispose() {
    await sleep(50);
    const lastLines = Number(process.env.LAST_LINES ?? 0);
    // With Node's four worker threads busy, a line that was left to them would still be unwritten at the exit.
    for (let thread = 0; lastLines > 0 && thread < 4; thread++) pbkdf2('', '', 300_000, 32, 'sha512', () => {});
    for (let line = 0; line < lastLines; line++) this.log.info({ line }, 'saving'.repeat(20));
    this.log.info('saved');
  }
}

/** It does with tokens all that it should not. */
class Careless extends bankRoom() {
  onAuth(_, options, { token }) {
    this.log.info({ token, options, nested: { options } }, 'signing in');
    if (options.refuse) throw new Error(`no such token: ${token} with ${JSON.stringify(options)}`);
    return true;
  }
}

class CarelessEarly extends bankRoom() {
  static async onAuth(token) {
    throw new Error(`no such token: ${token}`);
  }
}

/** Its `onCreate` takes as long as the client that causes it says. */
class Slow extends bankRoom() {
  async onCreate(options) {
    this.log.info('loading');
    await sleep(options.ms);
    if (options.fail) throw new ServerError(410, 'no such map');
    super.onCreate();
  }
}

class Unique extends bankRoom() {
  plugins = definePlugins([new UniqueSessionPlugin()]);
  static async onAuth(id) {
    return { id };
  }
  onJoin() {
    return sleep(500);
  }
}

class Lobby extends replicatedRoom(lobby) {
  onCreate() {
    return listRooms(this, 'bank', OpenBank);
  }
}

// Seats a client as a game's own route would.
const express = (app) =>
  app.post('/seat/:ms', async ({ params }, response) =>
    response.json(await matchMaker.joinOrCreate('slow', { ms: Number(params.ms) })),
  );

await serve({
  express,
  rooms: { bank: Bank, lobby: Lobby, slow: Slow, unique: Unique, careless: Careless, carelessEarly: CarelessEarly },
});
