import { generateId, type IRoomCache, matchMaker, ServerError } from '@colyseus/core';
import type { Eligibility } from '../matchmaking/eligibility.ts';

// Colyseus gives another process two seconds to make a room, and then makes a second one itself. Here the maker
// keeps saying that it is at work, so that only silence ends the wait.

const BEAT_MS = 500;
const SILENT_BEATS = 4;

interface Order {
  readonly roomName: string;
  readonly options: object;
  readonly roomId: string;
}

/** With no member, the maker is still at work. */
interface Report {
  readonly room?: IRoomCache;
  readonly error?: { readonly code: number; readonly message: string };
  /** The maker has begun to shut down, and takes no more rooms. */
  readonly declined?: true;
}

const ordersFor = (processId: string): string => `shapewire:orders:${processId}`;
const reportsOn = (roomId: string): string => `shapewire:reports:${roomId}`;

/** A command fails only as this process stops, and the other end then notices the silence. */
const unawaited = (command: unknown): void => void Promise.resolve(command).catch(() => {});

const make = ({ roomName, options, roomId }: Order): Promise<IRoomCache> =>
  matchMaker.handleCreateRoom(roomName, options, undefined, roomId);

async function fill(order: Order): Promise<void> {
  const report = (news: Report): void => unawaited(matchMaker.presence.publish(reportsOn(order.roomId), news));
  const beating = setInterval(() => report({}), BEAT_MS).unref();
  const outcome: Report = await make(order).then(
    (room) => ({ room }),
    ({ code, message }): Report =>
      matchMaker.state === matchMaker.MatchMakerState.SHUTTING_DOWN ? { declined: true } : { error: { code, message } },
  );
  clearInterval(beating);
  report(outcome);
}

/** Undefined if the process falls silent. */
async function place(order: Order, processId: string): Promise<Report | undefined> {
  const { presence } = matchMaker;
  let counting: NodeJS.Timeout | undefined;
  try {
    return await new Promise((resolve, reject) => {
      let silence = 0;
      const hear = (report: Report): void => {
        silence = 0;
        if (report.room || report.error || report.declined) resolve(report);
      };
      presence.subscribe(reportsOn(order.roomId), hear).then(() => {
        unawaited(presence.publish(ordersFor(processId), order));
        counting = setInterval(() => ++silence >= SILENT_BEATS && resolve(undefined), BEAT_MS);
      }, reject);
    });
  } finally {
    clearInterval(counting);
    unawaited(presence.unsubscribe(reportsOn(order.roomId)));
  }
}

/** From now on, other processes can have this one make rooms. */
export async function takeOrders(): Promise<void> {
  await matchMaker.presence.subscribe(ordersFor(matchMaker.processId), fill);
}

/** Undefined if the process would not make it, or fell silent. */
async function makeIn(processId: string, order: Order): Promise<IRoomCache | undefined> {
  if (processId === matchMaker.processId) return make(order);
  const { room, error } = (await place(order, processId)) ?? {};
  if (room) return room;
  if (error) throw new ServerError(error.code, error.message);
  // One that was only slow puts itself back. Its room then has this one's id, and only one of the two is kept.
  await matchMaker.stats.excludeProcess(processId);
  return undefined;
}

/** By process, this one's orders that are not yet filled. Colyseus counts a room only once its `onCreate` is over. */
const unfilled = new Map<string, number>();

function countUnfilled(processId: string, step: number): void {
  const count = (unfilled.get(processId) ?? 0) + step;
  if (count > 0) unfilled.set(processId, count);
  else unfilled.delete(processId);
}

/** Makes a room in the emptiest process where its founder can play, and waits for as long as that one is at work. */
export async function createRoomInCluster(
  roomName: string,
  options: object,
  founder?: Eligibility,
): Promise<IRoomCache> {
  const order = { roomName, options, roomId: generateId() };
  const listed = await matchMaker.stats.fetchAll();
  // This process is a candidate even while Redis has forgotten it.
  const all = [...listed.map(({ processId }) => processId), matchMaker.processId];
  const candidates = (await founder?.among(all)) ?? all;
  // Nothing is awaited from here to the count, so that a burst of orders spreads out.
  const loadOf = (id: string): number =>
    (listed.find(({ processId }) => processId === id)?.roomCount ?? Number.MAX_SAFE_INTEGER) + (unfilled.get(id) ?? 0);
  const [emptiest, ...rest] = candidates.sort((a, b) => loadOf(a) - loadOf(b));
  // After one failure, this process is the one that is known to be alive.
  const others = rest.includes(matchMaker.processId) ? [matchMaker.processId] : rest;
  for (const processId of emptiest ? [emptiest, ...others] : []) {
    countUnfilled(processId, 1);
    const room = await makeIn(processId, order).finally(() => countUnfilled(processId, -1));
    if (room) return room;
  }
  throw await founder?.refusalBy(all);
}
