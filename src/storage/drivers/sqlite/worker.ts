// Runs in the file's own thread. Calls that arrive while the disk is being synced share the next transaction.
import { type MessagePort, parentPort, receiveMessageOnPort, workerData } from 'node:worker_threads';
import { StorageError, type Stored } from '../../database.ts';
import { ExitGuard } from './exit-guard.ts';
import { faultFrom, isBusy } from './faults.ts';
import { SqliteFile } from './file.ts';
import { type Call, OPENED, type Reply, type Request, type WorkerData } from './messages.ts';

const port = parentPort as MessagePort;
const { options, isFirst, exitFlags } = workerData as WorkerData;
const guard = new ExitGuard(exitFlags);
/** Once a page is found to be wrong, any write could spoil what may yet be rescued. */
let damage: StorageError | undefined;

const refusal = (id: number, { code, message }: StorageError): Reply => ({
  id,
  fault: { code, message: message.slice(0, -` [${code}]`.length) },
});

function answer({ tables }: SqliteFile, { id, method, args }: Call): Reply {
  try {
    return { id, result: Reflect.apply(tables[method], tables, args) };
  } catch (error) {
    if (error instanceof StorageError) return refusal(id, error);
    throw error;
  }
}

function answerAll(file: SqliteFile, calls: readonly Call[]): Reply[] {
  try {
    if (damage) throw damage;
    return file.transaction(() => calls.map((call) => answer(file, call)));
  } catch (error) {
    const fault = faultFrom(error, options.label, 'open');
    if (fault.code === 'damaged' && !options.readOnly) damage = fault;
    // One room's commit may be too large for a disk that has room for the others.
    if (calls.length > 1 && !isBusy(error)) return calls.flatMap((call) => answerAll(file, [call]));
    return calls.map(({ id }) => refusal(id, fault));
  }
}

function buffersIn({ result }: Reply): ArrayBuffer[] {
  const loaded = result as (Partial<Stored> & { stored?: Stored }) | undefined;
  return ((loaded?.stored ?? loaded)?.segments ?? []).map(({ bytes }) => bytes.buffer as ArrayBuffer);
}

function serve(file: SqliteFile, first: Request): void {
  const requests = [first];
  for (let next = receiveMessageOnPort(port); next; next = receiveMessageOnPort(port)) requests.push(next.message);
  const calls = requests.filter((request) => request !== 'close');
  if (calls.length > 0) for (const reply of answerAll(file, calls)) port.postMessage(reply, buffersIn(reply));
  if (calls.length === requests.length) return;
  file.close();
  port.close();
}

guard.unlessExiting(() => {
  try {
    const file = new SqliteFile(options, isFirst);
    port.on('message', (request: Request) => guard.unlessExiting(() => serve(file, request)));
    port.postMessage({ id: OPENED } satisfies Reply);
  } catch (error) {
    port.postMessage(refusal(OPENED, faultFrom(error, options.label, 'opening')));
  }
});
