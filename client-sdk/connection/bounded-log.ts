import { Repeats } from '../../src/world/repeats.ts';
import type { ClientLog, Dialer } from './dialer.ts';

/** A mapping runs for each entity on each frame, and so would its warning or its error. */
export function boundedLog(dialer: Dialer): ClientLog & { flush(): void } {
  const { log } = dialer;
  const repeats = new Repeats(dialer, (example, count) => log.warn(`${count} more were not logged: ${example}`));
  return {
    warn: (message) => repeats.admit(message) && log.warn(message),
    error(error) {
      const text = error instanceof Error ? `${error.message}` : typeof error;
      if (repeats.admit(text.replace(/\d+/g, ''), text)) log.error(error);
    },
    flush: repeats.flush,
  };
}
