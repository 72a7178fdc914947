import { listRooms, replicatedRoom } from 'shapewire/server';
import { lobby, OpenTable } from './shapes.ts';

export class Lobby extends replicatedRoom(lobby, { tickRate: 5, datagrams: false }) {
  onCreate(): Promise<void> {
    return listRooms(this, 'eights', OpenTable);
  }
}
