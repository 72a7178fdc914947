import { Window } from 'happy-dom';
import { flushSync } from 'react-dom';
import { createRoot } from 'react-dom/client';
import { expect, onTestFinished } from 'vitest';

/**
 * Renders into a document of its own, on React's real scheduler. There is no global `document`, so `join` and the
 * simulator behave as they do in Node.
 */
export function mount(element) {
  const window = new Window();
  // All that React reads of the global: the event that is being dispatched.
  globalThis.window ??= { event: undefined, HTMLIFrameElement: class {} };
  const container = window.document.createElement('div');
  const errors: unknown[] = [];
  const root = createRoot(container, { onUncaughtError: (error) => errors.push(error) });
  const render = (next) => flushSync(() => root.render(next));
  const unmount = () => root.unmount();
  onTestFinished(async () => {
    unmount();
    await window.happyDOM.close();
    expect(errors).toEqual([]);
  });
  render(element);
  return { render, unmount, errors, text: () => container.textContent };
}

/** Resolves once React has shown all that it has been told of. */
export async function rendered(): Promise<void> {
  for (let turn = 0; turn < 2; turn++) await new Promise(setImmediate);
}
