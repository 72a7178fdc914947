import { matchMaker } from '@colyseus/core';
import { type ErrorRequestHandler, type Request, type Response, Router } from 'express';
import { z } from 'zod';
import type { Binding } from '../colyseus/binding.ts';
import { bindingOf } from '../colyseus/room.ts';
import { describeEntity, entityQuery, listEntities } from './entities.ts';
import { inspected } from './inspected.ts';
import { overviewOf } from './overview.ts';
import type { RoomSummary } from './page/reports.ts';
import { sightOf, sightQuery } from './sight.ts';

class NotFound extends Error {}

async function listRooms(): Promise<RoomSummary[]> {
  return (await matchMaker.query({ processId: matchMaker.processId })).flatMap(({ roomId, name }) => {
    const room = matchMaker.getLocalRoomById(roomId);
    const binding = room && bindingOf(room);
    return binding
      ? [{ roomId, name, clients: room.clients.length, entities: inspected(binding.engine).store.count }]
      : [];
  });
}

function bindingFor({ params }: Request): Binding {
  const binding = bindingOf(matchMaker.getLocalRoomById(params.roomId as string) ?? {});
  if (binding) return binding;
  throw new NotFound('This process has no such room');
}

/** Ends a scan whose reader has gone. */
const whileOpen = (response: Response) => (): boolean => !response.closed;

const explain: ErrorRequestHandler = (error, _request, response, next) => {
  if (error instanceof NotFound) response.status(404).json({ error: error.message });
  else if (error instanceof z.ZodError) response.status(400).json({ error: z.prettifyError(error) });
  else next(error);
};

export const apiRoutes = (): Router =>
  Router()
    .get('/rooms', async (_, response) => response.json(await listRooms()))
    .get('/rooms/:roomId', (request, response) => response.json(overviewOf(bindingFor(request))))
    .get('/rooms/:roomId/entities', async (request, response) => {
      const room = inspected(bindingFor(request).engine);
      response.json(await listEntities(room, entityQuery.parse(request.query), whileOpen(response)));
    })
    .get('/rooms/:roomId/entities/:netId', (request, response) => {
      const { netId } = z.object({ netId: z.coerce.number().int().positive() }).parse(request.params);
      response.json(describeEntity(inspected(bindingFor(request).engine), netId));
    })
    .get('/rooms/:roomId/sight', async (request, response) => {
      const { engine } = bindingFor(request);
      response.json(await sightOf(engine, sightQuery.parse(request.query), whileOpen(response)));
    })
    .use(explain);
