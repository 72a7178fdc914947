import { archetype, catalog, codec } from 'shapewire';
import { logger } from 'shapewire/server';
import { expect, it } from 'vitest';
import { compileGame } from '../../src/engine/compile.ts';
import { Engine } from '../../src/engine/engine.ts';
import { CREATED, DELETED, PLACED, TRANSFERRED } from '../../src/world/rows.ts';

const fields = { weight: codec.u8, colour: codec.u8 };
const Rock = archetype('Rock', { replicated: 'reliable', propagates: 'serverAuthoritative', fields });
const Note = archetype('Note', { fields });

it.each([Rock, Note])('every reader hears once of what became of a $name', (Thing) => {
  const engine = new Engine(compileGame(catalog({ Thing })), { hooks: {}, log: logger, now: 0 });
  const { world, model } = engine;
  const session = model.players.beginJoin('one', []);
  model.players.finishJoin(session);
  engine.endTick();
  const heard = [[], []];
  for (const lines of heard) {
    model.store.addReader({
      readDeleted: (slots) => lines.push(`deleted ${slots.length}`),
      readDirty(rows) {
        for (const row of rows.dirty.subarray(0, rows.dirtyCount)) {
          const flags = Object.entries({ CREATED, PLACED, TRANSFERRED }).filter(([, bit]) => rows.flagsAt(row) & bit);
          const written = rows.plan.columns.filter((column) => rows.isWritten(row, column));
          if (!(rows.flagsAt(row) & DELETED))
            lines.push([...flags.map(([name]) => name), ...written.map(({ name }) => name)].join());
        }
      },
    });
  }
  const thing = world.create(Thing);
  for (const change of [
    () => {},
    () => (thing.colour = 2),
    () => world.move(thing, world.createArea('pit')),
    () => world.transfer(thing, session.player),
    () => world.delete(thing),
  ]) {
    change();
    engine.endTick();
    engine.endTick();
  }
  const expected = ['CREATED', 'colour', 'PLACED', 'TRANSFERRED', 'deleted 1'];
  expect(heard).toEqual([expected, expected]);
});
