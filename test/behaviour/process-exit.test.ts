import { expect, it } from 'vitest';
import { runProgram } from '../support/programs/run.ts';

it('lets a process end by itself after its clients have left and its server has shut down', async () => {
  expect(await runProgram('one-game.ts', [], 50_000)).toEqual({
    channel: 'datagram',
    warnings: [],
    serverWarnings: [],
  });
});

it('plays over the WebSocket where the native module is missing, and each end says so once', async () => {
  expect(await runProgram('one-game.ts', ['missing'], 50_000)).toEqual({
    channel: 'websocket',
    warnings: [expect.stringMatching(/node-datachannel.*playing over the WebSocket/)],
    serverWarnings: ['no datagram channel (node-datachannel did not load); playing over the WebSocket'],
  });
});
