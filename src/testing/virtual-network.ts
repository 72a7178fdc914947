import type { IRoomCache } from '@colyseus/core';
import { internalsOf } from '../colyseus/internals.ts';
import { ANSWER_MS, type RoomNetwork } from '../colyseus/travel/letters.ts';
import { LETTER_BOX } from '../colyseus/travel/network.ts';
import { pause } from '../storage/timers.ts';
import type { HostedRoom } from './hosted-room.ts';
import type { Scheduler } from './scheduler.ts';
import { Unreachable, type VirtualProcess } from './virtual-process.ts';

interface Matchmaker {
  readonly running: readonly HostedRoom[];
  classOf(name: string): unknown;
  findOrCreate(name: string, options: object): Promise<HostedRoom>;
  byId(roomId: string): HostedRoom | undefined;
  nextTravellersId(): string;
}

/** Each way. It is not 0, so that a process can die with a letter on its way. */
const HOP_MS = 1;

const asJson = <Value>(value: Value): Value => JSON.parse(JSON.stringify(value));

/** How the room in `process` reaches the others. A dead process says nothing and hears nothing. */
export function virtualNetwork(matchmaker: Matchmaker, scheduler: Scheduler, process: VirtualProcess): RoomNetwork {
  const { time } = scheduler;
  const exchange = <Value>(work: () => Promise<Value>): Promise<Value> =>
    new Promise((resolve, reject) => {
      if (process.isDead) return;
      work().then(
        (value) => process.after(HOP_MS, () => resolve(value)),
        (error) => process.after(HOP_MS, () => reject(error)),
      );
    });
  return {
    reserve: (name, options) =>
      exchange(async () => {
        const { room, process: its } = await matchmaker.findOrCreate(name, options);
        const sessionId = matchmaker.nextTravellersId();
        const reserve = async (): Promise<boolean> =>
          !room.locked && internalsOf(room)._reserveSeat(sessionId, options, undefined);
        if (!(await its.ask(reserve))) throw new Error('the room is locked or full');
        return { name, roomId: room.roomId, sessionId, processId: room.roomId };
      }),
    async list(name) {
      matchmaker.classOf(name);
      const rooms = matchmaker.running.flatMap(({ room, isOpen }) => (isOpen && room.roomName === name ? room : []));
      return rooms.map((room) => {
        const { maxClients, locked } = room;
        return asJson({ ...(internalsOf(room)._listing as IRoomCache), maxClients, locked });
      });
    },
    send: (roomId, letter) =>
      exchange(async () => {
        const sent = asJson(letter);
        // As over Redis, a room that is gone is only known by its silence.
        const silence = new Promise<never>((_, reject) =>
          time.after(ANSWER_MS, () => reject(new Unreachable('the room does not answer'))),
        );
        const answer = pause(time, HOP_MS).then(() => {
          const hosted = matchmaker.byId(roomId);
          if (!hosted || hosted.hasEnded) return silence;
          const box = Reflect.get(hosted.room, LETTER_BOX).bind(hosted.room);
          return hosted.process.ask<object>(() => box(sent)).then(asJson, () => silence);
        });
        return Promise.race([answer, silence]);
      }),
  };
}
