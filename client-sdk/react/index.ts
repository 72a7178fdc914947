export { useEvent } from './events.ts';
export { type Joined, useJoin, useJoinWith } from './joining.ts';
export { useEntity, useQuery, useRoom, useStatus } from './selectors.ts';
export type { Fields, Snapshot } from './snapshot.ts';
