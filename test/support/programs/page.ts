import { join } from 'shapewire/client';
import * as declared from '../yard.ts';

// A page that joins the room in its address, and leaves the rest to the test.

const { createDataChannel } = RTCPeerConnection.prototype;
RTCPeerConnection.prototype.createDataChannel = function (...args) {
  const lastChannel = createDataChannel.apply(this, args);
  return Object.assign(globalThis, { lastChannel }).lastChannel;
};

const warnings: string[] = [];
const address = new URLSearchParams(location.search);
const log = { warn: (line: string) => warnings.push(line), error: console.error };
const room = await join(declared.yard, address.get('server'), address.get('room'), { log });
Object.assign(globalThis, { ...declared, room, warnings });
