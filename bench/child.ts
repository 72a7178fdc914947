// Measures one subject on one workload, in a process of its own, and prints the figures as JSON.
import { allocatedPerTick, bytesPerEntity } from './footprint.ts';
import { measure, WORKLOADS } from './workloads.mjs';

const [subject, workload, units] = process.argv.slice(2);
const makeSubject =
  subject === 'schema'
    ? (await import('./schema-subject.mjs')).schemaSubject
    : (await import('./shapewire-subject.ts')).shapewireSubject;
if (subject === 'used') (await import('./twenty-archetypes.ts')).playTwentyArchetypes();

function figures(): unknown {
  if (workload === 'memory') return bytesPerEntity(makeSubject);
  return workload === 'allocation'
    ? allocatedPerTick(makeSubject, Number(units))
    : measure(makeSubject, WORKLOADS[workload]);
}

console.log(JSON.stringify(await figures()));
