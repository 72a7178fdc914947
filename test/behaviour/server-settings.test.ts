import { once } from 'node:events';
import { createServer } from 'node:net';
import { logger, SettingsError } from 'shapewire/server';
import { describe, expect, it } from 'vitest';
import { freePort } from '../support/processes.ts';
import { matchmake, serveBank, statusOf } from '../support/serving.ts';

describe("a server's settings", () => {
  it.each([
    ['spaces', (value) => `  ${value}\t`],
    ['a carriage return', (value) => `${value}\r`],
    ['double quotes', (value) => `"${value}"`],
    ['single quotes and a line end', (value) => `'${value}'\r\n`],
  ])('mean the same with %s', async (_, typed) => {
    const port = await freePort();
    const server = await serveBank({ PORT: typed(port), HOST: typed('127.0.0.1'), LOG_LEVEL: typed('FATAL') });
    expect([server.url, logger.level]).toEqual([`http://127.0.0.1:${port}`, 'fatal']);
  });

  it('are found under names that a loader left padded', async () => {
    const server = await serveBank({ '\uFEFFMETRICS_PORT': '0', '  \nINSPECTOR_TOKEN': '0123456789abcdef' });
    expect([server.metricsUrl, server.inspectorUrl]).toEqual([expect.any(String), expect.any(String)]);
  });

  it('are not set when empty', async () => {
    const server = await serveBank({ REDIS_URL: '', METRICS_PORT: ' ', INSPECTOR_TOKEN: '""', MAX_ROOMS: '\r' });
    expect([server.metricsUrl, server.inspectorUrl]).toEqual([undefined, undefined]);
    expect(await statusOf(server, '/readyz')).toBe(200);
  });

  it.each([
    ['a.example.com:2567', 'a.example.com:2567'],
    ['WSS://a.example.com/one/', 'a.example.com/one'],
    ['http://[::1]:80', '[::1]:80'],
  ])('take %s as a public address', async (PUBLIC_ADDRESS, publicAddress) => {
    const server = await serveBank({ PUBLIC_ADDRESS });
    expect(await (await matchmake(server, 'create/bank')).json()).toMatchObject({ publicAddress });
  });

  it.each([
    ['PORT', 'abc', /port number/],
    ['PORT', '65536', /0 to 65535/],
    ['PORT', '0x50', /port number/],
    ['PORT', '2567 # the game', /port number/],
    ['HOST', '127.0.0.1:80', /no port/],
    ['HOST', '300.1.1.1', /IP address/],
    ['UDP_PORT', '-1', /port number/],
    ['UDP_PUBLIC_ADDRESS', 'udp://127.0.0.1', /address/],
    ['PUBLIC_ADDRESS', 'a.example.com:99999', /host/],
    ['PUBLIC_ADDRESS', 'a.example.com?x', /host/],
    ['LOG_LEVEL', 'verbose', /one of trace, debug/],
    ['MAX_ROOMS', '1,000', /digits alone/],
    ['MAX_ROOMS', '1.000', /digits alone/],
    ['MATCHMAKING_PER_MINUTE', '0', /from 1/],
    ['TRUST_PROXY', 'true', /number of proxies/],
    ['DRAIN_SECONDS', '30s', /no unit/],
    ['ROOM_CREATION_SECONDS', '0', /from 1 to/],
    ['ALLOWED_ORIGINS', 'example.com', /https:\/\/example\.com/],
    ['ALLOWED_ORIGINS', 'https://*.example.com', /origins/],
    ['ALLOWED_ORIGINS', 'https://example.com/play', /origins/],
  ])('stop the start at %s=%s', async (name, value, expected) => {
    const error = await serveBank({ [name]: value }).catch((error) => error);
    expect(error).toBeInstanceOf(SettingsError);
    expect(error.message).toMatch(new RegExp(`^${name} must be `));
    expect(error.message).toMatch(expected);
    expect(error.message).toContain(JSON.stringify(value));
  });

  it('are all reported at once, with no secret among them', async () => {
    const env = { PORT: 'x', REDIS_URL: 'user:hunter2@localhost', INSPECTOR_TOKEN: 'hunter2' };
    const { message } = await serveBank(env).catch((error) => error);
    expect(message.split('\n').map((line) => line.split(' ')[0])).toEqual(Object.keys(env));
    expect(message).not.toContain('hunter2');
  });

  it('must agree with each other', async () => {
    await expect(serveBank({ REDIS_URL: 'redis://127.0.0.1:1' })).rejects.toThrow(/PUBLIC_ADDRESS must be set/);
    await expect(serveBank({ PORT: '2567', METRICS_PORT: '2567' })).rejects.toThrow(/METRICS_PORT must differ/);
  });

  it('name a port that is taken, and leave the process fit to try again', async () => {
    const taken = createServer().listen(0, '127.0.0.1');
    await once(taken, 'listening');
    const port = String(taken.address().port);
    await expect(serveBank({ PORT: port })).rejects.toThrow(/^PORT must be a port that is free/);
    await expect(serveBank({ METRICS_PORT: port })).rejects.toThrow(/^METRICS_PORT must be a port that is free/);
    await once(taken.close(), 'close');
    expect(await statusOf(await serveBank({ PORT: port }), '/healthz')).toBe(200);
  });
});
