import { spawnSync } from 'node:child_process';
import { archetype, catalog, codec } from 'shapewire';
import { describe, expect, it } from 'vitest';
import { simulatedGame } from '../support/simulation.ts';
import { ROOT } from '../support/typecheck.ts';

const Unit = archetype('Unit', { replicated: 'reliable', propagates: 'serverAuthoritative', fields: { hp: codec.u8 } });
const game = catalog({ Unit });

const errorsIn = (logs) => logs.filter(({ level }) => level === 'error');
const countIn = (lines) => lines.reduce((sum, { repeats = 1 }) => sum + repeats, 0);
const word = (number: number) => [...String(number)].map((digit) => 'abcdefghij'[digit]).join('');

async function roomWithRule(fault: (number: number) => unknown) {
  const made = await simulatedGame(game, {}, { quiet: true });
  let thrown = 0;
  const visibleTo = () => {
    throw fault(thrown++);
  };
  for (let i = 0; i < 5; i++) made.world.create(Unit, {}, { visibleTo });
  await made.sim.join();
  return { ...made, thrown: () => thrown };
}

describe('a fault that repeats', () => {
  it.each([
    ['the same error', () => new Error('blind'), 17],
    ['errors with new messages', (number) => new Error(word(number)), 17],
    ['new texts', word, 34],
  ])('is logged at a bounded rate, and counted to the last, for %s', async (_, fault, mostLines) => {
    const { sim, room, thrown } = await roomWithRule(fault);
    await sim.advance(11_000);
    expect(countIn(errorsIn(sim.logs))).toBeGreaterThan(900);
    await sim.close();
    const lines = errorsIn(sim.logs);
    expect(lines.length).toBeLessThanOrEqual(mostLines);
    expect([countIn(lines), room.stats.errors]).toEqual([thrown(), thrown()]);
  });

  it('does not hide another', async () => {
    const { sim, room } = await roomWithRule((number) => new Error(word(number)));
    await sim.advance(1000);
    room.clock.setTimeout(() => JSON.parse('rare'), 10);
    await sim.advance(100);
    expect(errorsIn(sim.logs).at(-1).err.type).toBe('SyntaxError');
  });

  it('is bounded on a client too', async () => {
    const { sim, world } = await simulatedGame(game);
    const [errors, warnings] = [[], []];
    world.create(Unit);
    const client = await sim.join({
      log: { error: (error) => errors.push(error), warn: (text) => warnings.push(text) },
    });
    let thrown = 0;
    client.map(Unit, {
      push() {
        throw new Error(`no mesh ${thrown++}`);
      },
    });
    await sim.advance(2000);
    await sim.until(client.leave());
    expect([errors.length, warnings]).toEqual([5, [`${thrown - 5} more were not logged: no mesh 0`]]);
  });

  it("is bounded in Colyseus's own lines, and counted as the process exits", () => {
    const program = `
      import { colyseusLogger } from './src/host/colyseus-log.ts';
      for (let i = 0; i < 1000; i++) colyseusLogger.error(new Error('join ' + i));
      process.exit(0);`;
    const options = { cwd: ROOT, encoding: 'utf8' } as const;
    const { stdout } = spawnSync(process.execPath, ['--import', 'tsx', '--input-type=module', '-e', program], options);
    const lines = stdout.trim().split('\n');
    expect([lines.length, countIn(lines.map((line) => JSON.parse(line)))]).toEqual([6, 1000]);
  });
});
