import type { Packet, SimulatedLink } from 'shapewire/testing';
import { DatagramKind } from '../../src/protocol/datagrams.ts';
import { STATE_PACKET } from '../../src/protocol/records.ts';

/** What a recording link has received, without pongs and the like. */
export const statePackets = (link: SimulatedLink): Packet[] =>
  link.received.filter(
    ({ channel, bytes }) => bytes[0] === (channel === 'datagram' ? DatagramKind.state : STATE_PACKET),
  );

// A modified client's packets, built from docs/wire-format.md and with none of the SDK's code.

export const varUInt = (value: number): number[] =>
  value < 128 ? [value] : [(value & 127) | 128, ...varUInt(value >>> 7)];
export const netId = (id: number): number[] => [...varUInt(id % 2 ** 22), ...varUInt(Math.floor(id / 2 ** 22))];
export const indexIn = (named: readonly { name: string }[], name: string): number =>
  named.findIndex((each) => each.name === name);

export const onSocket = (...body: number[]): Uint8Array => Uint8Array.from([17, 127, ...body]);

export function writesBody(seenTick: number, sequence: number, ...records: number[][]): number[] {
  return [4, ...[0, 8, 16, 24].map((shift) => (seenTick >> shift) & 255), ...varUInt(sequence), ...records.flat()];
}
