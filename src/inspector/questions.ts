import { z } from 'zod';
import { describeEntity, detailQuery } from './describe.ts';
import { entityQuery, listEntities } from './entities.ts';
import type { Inspected } from './inspected.ts';
import { overviewOf } from './overview.ts';
import { sightOf, sightQuery } from './sight.ts';

/** What can be asked of a room. It is plain data, so that it can go to another process. */
export interface Question {
  readonly about: 'overview' | 'entities' | 'entity' | 'sight';
  readonly query: unknown;
}

/** With HTTP's statuses. */
export interface Answer {
  readonly status: number;
  readonly body: unknown;
}

export const failure = (status: number, error: string): Answer => ({ status, body: { error } });

/** A walk through the room ends early once `isWanted` says no. */
export async function answer(room: Inspected, { about, query }: Question, isWanted: () => boolean): Promise<Answer> {
  const read = {
    overview: () => overviewOf(room),
    entities: () => listEntities(room, entityQuery.parse(query), isWanted),
    entity: () => describeEntity(room, detailQuery.parse(query)),
    sight: () => sightOf(room, sightQuery.parse(query), isWanted),
  }[about];
  try {
    const body = await read();
    return isWanted() ? { status: 200, body } : failure(504, 'That takes too long in this room. Choose an archetype');
  } catch (error) {
    if (error instanceof z.ZodError) return failure(400, z.prettifyError(error));
    room.model.log.warn({ err: error, about }, 'the inspector could not read the room');
    return failure(500, "The room could not be read. The server's log says why");
  }
}
