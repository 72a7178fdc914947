import { logger } from '../colyseus/logger.ts';

interface Stoppable {
  drain(): Promise<void>;
  close(): Promise<void>;
}

/** Ties the process's life to the server's. Returns a function that unties them. */
export function handleSignals(server: Stoppable): () => void {
  let exitCode = 0;
  const exit = (): never => process.exit(exitCode);
  const handlers = {
    SIGTERM: () => void server.drain().finally(exit),
    SIGINT: () => void server.close().finally(exit),
    // One room's forgotten `await` must not end the others.
    unhandledRejection: (err: unknown) => logger.error({ err }, 'a promise was rejected and nothing handled it'),
    // A throw that unwinds to the event loop may have left anything half done.
    uncaughtException: (err: unknown) => {
      logger.fatal({ err }, 'an exception was not caught');
      exitCode = 1;
      void server.drain().finally(exit);
    },
  };
  for (const [event, handler] of Object.entries(handlers)) process.on(event, handler);
  return () => {
    for (const [event, handler] of Object.entries(handlers)) process.off(event, handler);
  };
}
