// Commits to one world of DATABASE_URL, and prints the number of each commit that is answered. It never closes.
import { openDatabase } from '../../../src/storage/drivers/open.ts';

const commits = Number(process.argv[2]);
const database = await openDatabase(process.env.DATABASE_URL);
const [holder, key] = [`writer ${process.pid}`, { kind: 'world', name: 'town' } as const];
await database.enrol(holder);
const claim = await database.claim(holder, key);
if (claim.state !== 'claimed') throw new Error('The town is held');
for (let number = 1; number <= commits; number++) {
  const at = claim.stored.next + number;
  const segments = [{ number: at - 1, bytes: Buffer.from(`${at} `.repeat(5000)) }];
  const write = { key, epoch: claim.epoch, tick: at, first: Math.max(0, at - 3), next: at, segments, release: false };
  await database.commit({ holder, number, writes: [write] });
  console.log(`committed ${at}`);
}
