// `npm run check` type-checks the files beside this one. To rewrite them: npx vitest run test/golden/generated -u
import { describe, expect, it } from 'vitest';
import { compileGame } from '../../../src/engine/compile.ts';
import { generateHandles } from '../../../src/world/handle-source.ts';
import { asModule } from './as-module.ts';
import { game, KEPT, options } from './game.ts';

const { archetypes } = compileGame(game, options);

describe.each(KEPT)('the code generated for $name', ({ name, metered }) => {
  const { plan, encoder } = archetypes.find((each) => each.plan.model.name === name);
  const stem = name.toLowerCase();

  it('has the handles that are kept', async () => {
    await expect(asModule(generateHandles(plan), 'HandleCode')).toMatchFileSnapshot(`${stem}-handle.js`);
  });

  it('has the encoder that is kept', async () => {
    await expect(asModule(encoder.source.generate(metered), 'EncoderCode')).toMatchFileSnapshot(`${stem}-encoder.js`);
  });
});
