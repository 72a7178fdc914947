import { describe, expect, it } from 'vitest';
import { run } from '../support/processes.ts';
import { ROOT } from '../support/typecheck.ts';

const figuresOf = async (command) =>
  JSON.parse(await run(ROOT, [process.execPath, '--import', 'tsx', ...command.split(' ')]));

describe('over real sockets, the benchmark', () => {
  it.each(['shapewire', 'schema'])('plays a small %s room with churn, and reports it', async (peer) => {
    const result = await figuresOf(
      `bench/load/run.ts --peer ${peer} --bots 24 --entities 500 --seconds 1 --warmup 0 --churn`,
    );
    expect(result).toMatchObject({ peer, bots: 24, connected: 24, dropped: 0, mismatches: 0, checkedBots: 24 });
    for (const figure of ['tickP99Ms', 'checkedEntities', 'commandsPerSecond', 'bytesOutPerBotSecond', 'heapMb'])
      expect(result[figure], figure).toBeGreaterThan(0);
  });

  it.each(['shapewire', 'schema'])('plays small %s rooms, and checks them', async (peer) => {
    const result = await figuresOf(`bench/child.ts ${peer} rooms brief`);
    for (const figure of ['cpuMsPerPlayerSecond', 'ticksPerRoomSecond', 'commandsPerPlayerSecond'])
      expect(result[figure], figure).toBeGreaterThan(0);
  });
});
