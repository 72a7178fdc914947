import { createRequire } from 'node:module';
import { Room } from '@colyseus/core';
import { catalog } from 'shapewire';
import { replicatedRoom, serve } from 'shapewire/server';
import { describe, expect, it, onTestFinished } from 'vitest';
import { Receiver } from 'ws';

const versionOf = (name) => createRequire(import.meta.url)(`${name}/package.json`).version;

/** As in a release that has renamed the member. */
function hide(prototype, name) {
  const own = Object.getOwnPropertyDescriptor(prototype, name);
  Object.defineProperty(prototype, name, { configurable: true, get() {}, set() {} });
  onTestFinished(() => void (own ? Object.defineProperty(prototype, name, own) : delete prototype[name]));
}

describe.each([
  ['@colyseus/core', Room, '_onJoin'],
  ['@colyseus/core', Room, '_reservedSeats'],
  ['@colyseus/core', Room, 'onMessageEvents'],
  ['ws', Receiver, '_maxPayload'],
])('a release of %s', (name, { prototype }, member) => {
  it(`that has no ${member} stops the start, and is named with its version`, async () => {
    hide(prototype, member);
    const message = new RegExp(`${name} ${versionOf(name)}: it has no \\w+\\.${member}\\. Install ${name}@`);
    expect(() => replicatedRoom(catalog({}))).toThrow(message);
    await expect(serve({ rooms: {}, env: { PORT: '0', HOST: '127.0.0.1' }, signals: false })).rejects.toThrow(message);
  });
});
