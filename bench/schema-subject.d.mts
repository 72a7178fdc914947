import type { Subject, Workload } from './workloads.mjs';

export function schemaSubject(workload: Workload): Subject;
