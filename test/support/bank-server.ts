// The server that tests run in a process of its own.
import { setTimeout as sleep } from 'node:timers/promises';
import { serve } from 'shapewire/server';
import { bankRoom } from './served.ts';

class Bank extends bankRoom() {
  onJoin(_, options) {
    if (options.fault === 'rejection') void Promise.reject(new Error('a forgotten await'));
    if (options.fault === 'exception')
      setTimeout(() => {
        throw new Error('a stray timer');
      });
  }

  async onDispose() {
    await sleep(50);
    this.log.info('saved');
  }
}

/** It does with tokens all that it should not. */
class Careless extends bankRoom() {
  onAuth(_, options, { token }) {
    this.log.info({ token, options, nested: { options } }, 'signing in');
    if (options.refuse) throw new Error(`no such token: ${token} with ${options.password}`);
    return true;
  }
}

class CarelessEarly extends bankRoom() {
  static async onAuth(token) {
    throw new Error(`no such token: ${token}`);
  }
}

await serve({ rooms: { bank: Bank, careless: Careless, carelessEarly: CarelessEarly } });
