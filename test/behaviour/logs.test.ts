import { once } from 'node:events';
import { describe, expect, it } from 'vitest';
import { WebSocket } from 'ws';
import { startBank } from '../support/processes.ts';
import { Earn } from '../support/served.ts';
import { joinBank, matchmake } from '../support/serving.ts';

describe("a server's logs", () => {
  it("are JSON lines that carry the room and session, Colyseus's among them, and no token", async () => {
    const server = await startBank({ LOG_LEVEL: 'trace', INSPECTOR_TOKEN: 'SECRET-inspector-0123' });
    const credentials = { word: 'SECRET-word', pin: 918273645546 };
    const secrets = { password: 'SECRET-"pass\\word', apiKey: 'SECRET-key', credentials };
    const signIn = { token: 'SECRET-token', options: { ...secrets, name: 'a\n{"msg":"forged"}' } };
    const room = await joinBank(server, signIn, 'careless');
    const refused = { ...signIn, options: { ...signIn.options, refuse: true } };
    await expect(joinBank(server, refused, 'careless')).rejects.toThrow();
    await expect(joinBank(server, signIn, 'carelessEarly')).rejects.toThrow();
    await matchmake(server, `reconnect/${room.roomId}`, { body: '{"reconnectionToken":"SECRET-guess"}' });
    await matchmake(server, 'join/bank?token=SECRET-query', { body: '{"token":SECRET-unquoted}' });
    const { roomId, sessionId, reconnectionToken } = room;
    expect(await server.stop('SIGINT')).toBe(0);

    const logs = server.logs();
    const line = (fields) => expect.objectContaining(fields);
    expect(logs).toContainEqual(line({ room: 'careless', roomId, sessionId, msg: 'a client joined' }));
    expect(logs).toContainEqual(line({ room: 'careless', roomId, token: '[Redacted]', msg: 'signing in' }));
    expect(logs).toContainEqual(
      line({ source: 'colyseus', msg: expect.stringContaining('no such token: [Redacted]') }),
    );
    expect(logs).toContainEqual(line({ room: 'carelessEarly', reason: 'no such token: [Redacted]' }));
    expect(logs).not.toContainEqual(line({ msg: 'forged' }));
    expect(server.output()).not.toContain('SECRET');
    expect(server.output()).not.toContain(`${credentials.pin}`);
    expect(server.output()).not.toContain(reconnectionToken.split(':')[1]);
  });

  it('are whole and in order to the last, though the process is busy and writes more than a pipe holds', async () => {
    const server = await startBank({ LAST_LINES: '3000' });
    await joinBank(server);
    expect(await server.stop('SIGINT')).toBe(0);
    const logs = server.logs();
    expect(logs.flatMap(({ line }) => line ?? [])).toEqual(Array.from({ length: 3000 }, (_, line) => line));
    expect(logs.at(-1).msg).toBe('stopped');
  });

  it('wait for a reader that has stopped, up to a size, and hold up no game', async () => {
    const server = await startBank();
    server.stdout.pause();
    const room = await joinBank(server, { options: { kilobytesToLog: 20_000 } });
    expect(await room.call(Earn, { coins: 1 })).toEqual({ total: 1 });
    server.stdout.resume();
    await server.printed(/"lost":\d+.*\n/);
    const logs = server.logs();
    const kept = logs.flatMap(({ line }) => line ?? []);
    expect(kept).toEqual(kept.map((_, line) => line));
    expect(kept.length).toBeGreaterThan(10_000);
    // The one more is the line that says that the client joined.
    expect(logs.at(-1).lost).toBe(20_000 - kept.length + 1);
  });

  it('do not keep the process from ending when nobody reads them', async () => {
    const server = await startBank({ LAST_LINES: '3000' });
    await joinBank(server);
    server.stdout.pause();
    expect(await server.stop('SIGINT')).toBe(0);
  });

  it('do not end the process when their reader has gone', async () => {
    const server = await startBank();
    server.stdout.destroy();
    expect(await (await joinBank(server)).call(Earn, { coins: 1 })).toEqual({ total: 1 });
    expect(await server.stop('SIGINT')).toBe(0);
  });

  it('do not grow with guesses that are past their rate', async () => {
    const server = await startBank({ MATCHMAKING_PER_MINUTE: '2' });
    const { roomId } = await joinBank(server);
    for (let guess = 0; guess < 5; guess++) {
      for (const body of ['{"reconnectionToken":"guess"}', '{}'])
        await matchmake(server, `reconnect/${roomId}`, { body });
      await once(new WebSocket(`${server.url}/a/${roomId}?sessionId=guess`), 'close').catch(() => {});
    }
    await server.stop('SIGINT');
    expect(server.logs().filter(({ source, method }) => source ?? method)).toHaveLength(2);
  });
});
