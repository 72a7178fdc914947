// Measures one subject on one workload, in a process of its own, and prints the figures as JSON.
// Nothing here imports Shapewire until it is needed: merely loading it slows the peer's views by a quarter or more.
import type { RoomOptions } from 'shapewire/server';
import { allocatedPerTick, bytesPerEntity } from './footprint.ts';
import { checkEveryTick, measure } from './measure.ts';
import { massJoin, rejoin, tightBudget } from './strain/catching-up.ts';
import { type Subject, WORKLOADS, type Workload } from './workloads.mjs';

const [subject, workload, job] = process.argv.slice(2);
const makeSubject: (workload: Workload, options?: RoomOptions) => Subject =
  subject === 'schema'
    ? (await import('./schema-subject.mjs')).schemaSubject
    : (await import('./shapewire-subject.ts')).shapewireSubject;
const withBudget = (bytesPerSecond?: number) => (each: Workload) => makeSubject(each, { bytesPerSecond });
if (subject === 'used') (await import('./twenty-archetypes.ts')).playTwentyArchetypes();

async function figures(): Promise<unknown> {
  if (workload === 'bodies') {
    const { measureBodies } = await import('./bodies/measure.ts');
    return measureBodies(
      subject === 'schema'
        ? (await import('./bodies/schema.ts')).schemaBodies()
        : (await import('./bodies/shapewire.ts')).shapewireBodies(),
    );
  }
  if (workload === 'join') return massJoin(makeSubject);
  if (workload === 'rejoin') return rejoin(makeSubject);
  if (workload === 'budget') return tightBudget(withBudget);
  if (workload === 'link') return (await import('./strain/slow-link.ts')).slowLink(subject);
  if (workload === 'rooms')
    return (await import('./rooms/trial.ts')).smallRooms(
      subject === 'schema' ? 'schema' : 'shapewire',
      job === 'brief' ? job : 'full',
    );
  if (workload === 'saving') return (await import('./saving/jobs.ts')).savingJob(subject, process.argv.slice(4));
  if (workload === 'memory') return bytesPerEntity(makeSubject, job === 'moved');
  if (workload === 'allocation') return allocatedPerTick(makeSubject, Number(job));
  return (job === 'check' ? checkEveryTick : measure)(makeSubject, WORKLOADS[workload]);
}

process.stdout.write(`${JSON.stringify(await figures())}\n`, () => process.exit());
