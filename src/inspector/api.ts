import { type RequestHandler, Router } from 'express';
import type { Question } from './questions.ts';
import { rooms } from './rooms.ts';

/** `digest` is that of the token, which a room in another process asks for. */
export function apiRoutes(digest: string): Router {
  rooms.open(digest);
  const asking =
    (about: Question['about']): RequestHandler<{ roomId: string }> =>
    async ({ params, query }, response) => {
      const question = { about, query: { ...query, ...params } };
      const { status, body } = await rooms.ask(params.roomId, digest, question, () => !response.closed);
      response.status(status).json(body);
    };
  return Router()
    .get('/rooms', async (_, response) => response.json(await rooms.list()))
    .get('/rooms/:roomId', asking('overview'))
    .get('/rooms/:roomId/entities', asking('entities'))
    .get('/rooms/:roomId/entities/:netId', asking('entity'))
    .get('/rooms/:roomId/sight', asking('sight'));
}
