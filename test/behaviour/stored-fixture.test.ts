import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { expectWholeMuseum } from '../fixtures/format-1/expectations.ts';
import { copyOfFixture } from '../support/stored.ts';

// Games have files like this one. If it no longer opens, mend the code: the file never changes.
it('a database of format 1 opens whole', async () => {
  const { path, url } = copyOfFixture();
  expect(createHash('sha256').update(readFileSync(path)).digest('hex')).toBe(
    'ae13429e13f48772a2518f1cfbf5e7b27246bfa1dfe03882d4924545c2b85b00',
  );
  await expectWholeMuseum(url);
});
