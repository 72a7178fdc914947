import { FaultLog } from '../colyseus/fault-log.ts';
import { faultLogger, logClock, logger, logsWritten } from '../colyseus/logger.ts';
import { isUnderPm2 } from './pm2.ts';

interface Stoppable {
  drain(): Promise<void>;
  close(): Promise<void>;
}

/** Ties the process's life to the server's. Returns a function that unties them. */
export function handleSignals(server: Stoppable, isDev: boolean): () => void {
  let exitCode = 0;
  const logUncaught = new FaultLog(logClock, (details, message) => logger.fatal(details, message)).log;
  const exit = (): Promise<never> => logsWritten().then(() => process.exit(exitCode));
  const drain = (): void => void server.drain().finally(exit);
  const handlers = {
    SIGTERM: drain,
    SIGINT: () => void server.close().finally(exit),
    // nodemon restarts a process with this.
    ...(isDev && { SIGUSR2: drain }),
    // PM2 stops a process with the signal that is Ctrl-C elsewhere, or with a message.
    ...(isUnderPm2() && { SIGINT: drain, message: (message: unknown) => message === 'shutdown' && drain() }),
    // One room's forgotten `await` must not end the others.
    unhandledRejection: (err: unknown) => faultLogger.error({ err }, 'a promise was rejected and nothing handled it'),
    // A throw that unwinds to the event loop may have left anything half done.
    uncaughtException: (err: unknown) => {
      logUncaught({ err }, 'an exception was not caught');
      exitCode = 1;
      drain();
    },
  };
  for (const [event, handler] of Object.entries(handlers)) process.on(event, handler);
  return () => {
    for (const [event, handler] of Object.entries(handlers)) process.off(event, handler);
  };
}
