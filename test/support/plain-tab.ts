import { once } from 'node:events';
import { onTestFinished } from 'vitest';
import WebSocket from 'ws';

/**
 * A tab that is really hidden while another is in front, in a Chromium with this `--remote-debugging-port`. Playwright
 * keeps each of its own pages in front for good, so this speaks the DevTools protocol itself.
 */
export async function openPlainTab(port: number, url: string) {
  const endpoint = `http://127.0.0.1:${port}/json`;
  const target = await (await fetch(`${endpoint}/new?${encodeURIComponent(url)}`, { method: 'PUT' })).json();
  const socket = new WebSocket(target.webSocketDebuggerUrl);
  onTestFinished(async () => void (await fetch(`${endpoint}/close/${target.id}`)));
  await once(socket, 'open');
  socket.on('message', (text) => {
    const { id, ...answer } = JSON.parse(String(text));
    socket.emit(`answer ${id}`, answer);
  });

  let lastId = 0;
  async function send(method: string, params = {}) {
    socket.send(JSON.stringify({ id: ++lastId, method, params }));
    const [{ result, error }] = await once(socket, `answer ${lastId}`);
    if (error || result.exceptionDetails) throw new Error(JSON.stringify(error ?? result.exceptionDetails));
    return result;
  }
  const evaluate = async (expression: string) =>
    (await send('Runtime.evaluate', { expression, returnByValue: true, awaitPromise: true })).result.value;
  return { send, evaluate };
}
