import { setTimeout as sleep } from 'node:timers/promises';
import { matchMaker, type Room, RoomInternalState } from '@colyseus/core';
import { type Binding, type RoomRegister, roomRegisters } from '../colyseus/binding.ts';
import { internalsOf } from '../colyseus/internals.ts';
import { bindingOf } from '../colyseus/room.ts';
import { Inspected } from './inspected.ts';
import { type Answer, answer, failure, type Question } from './questions.ts';
import type { RoomList, RoomSummary } from './reports.ts';

/** Members of a room, for other processes. Colyseus logs a call of a method that is missing, but not a read. */
const CAN_ANSWER = '$inspected';
const ANSWER = '$inspect';

const MATCHMAKER_MS = 2000;
const LONGEST_WALK_MS = 20_000;
const CLOSED = failure(404, 'This room has closed');

/** The matchmaker's answer, or undefined if it fails or is slow, as it is while Redis is away. */
const patiently = <Result>(asked: Result | Promise<Result>): Promise<{ result: Result } | undefined> =>
  Promise.race([
    Promise.resolve(asked).then(
      (result) => ({ result }),
      () => undefined,
    ),
    sleep(MATCHMAKER_MS, undefined, { ref: false }),
  ]);

/** The rooms that inspectors can read: this process's own, and through the matchmaker those of the others. */
class Rooms implements RoomRegister {
  private readonly own = new Map<Room, Inspected>();
  /** Of the tokens that this process takes. */
  private readonly digests = new Set<string>();

  /** From now on each new room keeps what goes wrong in it, and answers processes that have this token. */
  open(digest: string): void {
    this.digests.add(digest);
    roomRegisters.add(this);
  }

  add(room: Room, binding: Binding): void {
    if (this.own.has(room)) return;
    this.own.set(room, new Inspected(binding));
    const answerOther = (digest: string, question: Question): Promise<Answer> | Answer =>
      this.digests.has(digest)
        ? this.answerHere(room, question, () => true)
        : failure(403, 'The process that has this room has another token');
    Object.defineProperties(room, { [CAN_ANSWER]: { value: true }, [ANSWER]: { value: answerOther } });
  }

  remove(room: Room): void {
    this.own.delete(room);
  }

  /** The oldest first. */
  async list(): Promise<RoomList> {
    const listed = await patiently(matchMaker.query());
    const rooms = new Map<string, RoomSummary>();
    const listings = listed?.result.toSorted(
      (a, b) => Number(new Date(a.createdAt ?? 0)) - Number(new Date(b.createdAt ?? 0)),
    );
    for (const { roomId, name, clients, processId, publicAddress } of listings ?? [])
      if (processId !== matchMaker.processId || this.find(roomId))
        rooms.set(roomId, { roomId, name, clients, process: publicAddress ?? processId });
    const process = matchMaker.publicAddress ?? matchMaker.processId;
    for (const room of this.own.keys()) {
      const { roomId, roomName: name, clients } = room;
      if (this.find(roomId) === room) rooms.set(roomId, { roomId, name, clients: clients.length, process });
    }
    return { rooms: [...rooms.values()], isWhole: listed !== undefined };
  }

  async ask(roomId: string, digest: string, question: Question, isWanted: () => boolean): Promise<Answer> {
    const room = this.find(roomId);
    if (room) return this.answerHere(room, question, isWanted);
    const listed = await patiently(matchMaker.getRoomById(roomId));
    if (!listed) return failure(503, 'The matchmaker does not answer, and this room is not in this process');
    if (!listed.result?.processId || listed.result.processId === matchMaker.processId) return CLOSED;
    const call = (member: string, args: unknown[] | undefined, ms: number): Promise<unknown> =>
      matchMaker.remoteRoomCall(roomId, member as never, args as never, ms);
    try {
      if (!(await call(CAN_ANSWER, undefined, MATCHMAKER_MS)))
        return failure(403, "This room's process has no inspector, or it is not a Shapewire room");
      return (await call(ANSWER, [digest, question], LONGEST_WALK_MS + MATCHMAKER_MS)) as Answer;
    } catch {
      return failure(504, 'The process that has this room does not answer');
    }
  }

  /** One that is older than the first inspector is taken in as it is first met. */
  private find(roomId: string): Room | undefined {
    const room = matchMaker.getLocalRoomById(roomId);
    const binding = room && bindingOf(room);
    if (!binding) return undefined;
    if (internalsOf(room)._internalState === RoomInternalState.CREATED) this.add(room, binding);
    return this.own.has(room) ? room : undefined;
  }

  private async answerHere(room: Room, question: Question, isWanted: () => boolean): Promise<Answer> {
    const inspected = this.own.get(room);
    if (!inspected) return CLOSED;
    let isLate = false;
    const timer = setTimeout(() => (isLate = true), LONGEST_WALK_MS).unref();
    const given = await answer(inspected, question, () => !isLate && isWanted());
    clearTimeout(timer);
    return given;
  }
}

export const rooms = new Rooms();
