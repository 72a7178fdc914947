import { matchMaker } from '@colyseus/core';
import { PROTOCOL_NAME } from '../../protocol/control.ts';
import type { ReservedSeat } from '../../protocol/reentry.ts';
import { ANSWER_MS, type Answer, type RoomNetwork } from './letters.ts';

type SeatFinder = (roomName: string, options: object) => Promise<matchMaker.ISeatReservation>;

/** The method of a replicated room that takes letters. Only a server can call it. */
export const LETTER_BOX = '_takeLetter';

const colyseus: SeatFinder = (roomName, options) => matchMaker.joinOrCreate(roomName, options);
let findSeat = colyseus;

/** A host has travellers wait in line with its clients, and takes that back as it stops. */
export function seatTravellersWith(given: SeatFinder | undefined): void {
  findSeat = given ?? colyseus;
}

export const liveNetwork: RoomNetwork = {
  reserve: (roomName, options, introduction) =>
    findSeat(roomName, { ...options, [PROTOCOL_NAME]: introduction }) as Promise<ReservedSeat>,
  async list(name) {
    matchMaker.getHandler(name);
    return matchMaker.query({ name });
  },
  send: (roomId, letter) =>
    matchMaker.remoteRoomCall(roomId, LETTER_BOX as never, [letter], ANSWER_MS) as Promise<Answer>,
};
