import { generateId, type IRoomCache, matchMaker, ServerError } from '@colyseus/core';

// Colyseus gives another process two seconds to make a room, and then makes a second one itself. Here the maker
// keeps saying that it is at work, so that only silence ends the wait.

const BEAT_MS = 500;
const SILENT_BEATS = 4;

interface Order {
  readonly roomName: string;
  readonly options: object;
  readonly roomId: string;
}

/** With neither member, the maker is still at work. */
interface Report {
  readonly room?: IRoomCache;
  readonly error?: { readonly code: number; readonly message: string };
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
  const outcome = await make(order).then(
    (room) => ({ room }),
    ({ code, message }) => ({ error: { code, message } }),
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
        if (report.room || report.error) resolve(report);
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

/** Makes a room in the process that has the fewest, however long its `onCreate` takes. */
export async function createRoomInCluster(roomName: string, options: object): Promise<IRoomCache> {
  const order = { roomName, options, roomId: generateId() };
  const processId = await matchMaker.selectProcessIdToCreateRoom(roomName, options);
  if (processId === matchMaker.processId) return make(order);
  const { room, error } = (await place(order, processId)) ?? {};
  if (room) return room;
  if (error) throw new ServerError(error.code, error.message);
  // If it is alive, it puts itself back. Its room then has this one's id, and only one of the two is kept.
  await matchMaker.stats.excludeProcess(processId);
  return make(order);
}
