import { readNetId, writeNetId } from '../wire/net-id.ts';
import type { ByteReader } from '../wire/reader.ts';
import { pastTick } from '../wire/ticks.ts';
import type { ByteWriter } from '../wire/writer.ts';
import { Entry } from './datagrams.ts';
import type { Layout } from './layout.ts';

// An entity's last teleport. It follows the first byte of a note, or the number of a datagram entry.

/** The entry that comes after all those of records. */
export const teleportEntry = ({ unreliableSections }: Layout): number => Entry.record + unreliableSections.length;

export function writeTeleport(writer: ByteWriter, netId: number, tick: number): void {
  writeNetId(writer, netId);
  writer.int(tick | 0, 4);
}

export const readTeleport = (reader: ByteReader, packetTick: number): { netId: number; tick: number } => ({
  netId: readNetId(reader),
  tick: pastTick(reader.int(4), packetTick),
});
