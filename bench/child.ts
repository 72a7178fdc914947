// Measures one subject on one workload, in a process of its own, and prints the figures as JSON.
import { measureFootprint } from './footprint.ts';
import { measure, WORKLOADS } from './workloads.mjs';

const [subject, workload] = process.argv.slice(2);
const makeSubject =
  subject === 'schema' ? (await import('./schema-subject.mjs')).schemaSubject : (await import('./shapewire-subject.ts')).shapewireSubject;
if (subject === 'used') (await import('./twenty-archetypes.ts')).playTwentyArchetypes();
console.log(JSON.stringify(workload === 'footprint' ? await measureFootprint(makeSubject) : measure(makeSubject, WORKLOADS[workload])));
