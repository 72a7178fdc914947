// Faults for `npm run soak -- --plant NAME`.
import { Committer } from '../../../src/storage/committer.ts';
import { labelOf } from '../../../src/storage/database.ts';
import { MemoryDatabase } from '../../../src/storage/drivers/memory.ts';
import { Holder } from '../../../src/storage/holder.ts';
import { Ledger } from '../../../src/storage/log/ledger.ts';
import { OpenAccount } from '../../../src/storage/open-account.ts';
import { Saving } from '../../../src/storage/saving.ts';
import { SignIns } from '../../../src/storage/sign-ins.ts';
import { faultIn, type Plant } from '../../support/planting.ts';

export const SAVING_PLANTS: Record<string, Plant> = {
  // A chest and a player are saved at different moments.
  'torn-commit': faultIn(Holder, 'commit', /a commit made or lost/, async (_, commit, writes, onRetry) => {
    for (const write of writes.slice(1)) await commit([write], onRetry);
    return commit(writes.slice(0, 1), onRetry);
  }),
  // A paused process wakes after its world was taken over, and writes.
  'commit-epoch-unchecked': faultIn(MemoryDatabase, 'commit', /does not hold it/, (database, commit, given) => {
    if (database.holders.has(given.holder)) return commit(given);
    for (const { key, tick, first, next, segments } of given.writes) {
      const entry = database.entries.get(labelOf(key));
      if (entry) entry.stored = { tick, first, next, segments: [...entry.stored.segments, ...segments] };
    }
    return Promise.resolve([]);
  }),
  // The new room loads a player before the old one has saved them.
  'loaded-before-released': faultIn(
    Holder,
    'claim',
    /loaded what is not stored/,
    async (holder, claim, key, ...rest) => {
      const stored = await holder.database.read(key);
      return { ...(await claim(key, ...rest)), stored };
    },
  ),
  // A quick rejoin reads before the save from leaving has landed.
  'rejoin-does-not-wait': faultIn(
    SignIns,
    'signIn',
    /signed in twice|did not get all/,
    (all, signIn, name, ...rest) => {
      if (!all.stays.get(name)?.visitor?.isWaiting()) all.stays.delete(name);
      return signIn(name, ...rest);
    },
  ),
  // A player who is no longer saved gives gold away.
  'leaving-unsaved': faultIn(OpenAccount, 'noteLeaving', /a commit made or lost|did not get all/, (account) => {
    const { ledger } = account;
    const write = ledger.take(0, true);
    ledger.take = () => write;
  }),
  'durable-answered-early': faultIn(Saving, 'whenSaved', /answered, and is not stored/, () => Promise.resolve()),
  'commits-seldom': faultIn(Committer, 'commit', /more than the last second/, (committer, commit) => {
    if (committer.urgency !== 'none' || committer.beats > 5) commit();
  }),
  'log-never-cleaned': faultIn(Ledger, 'settle', /out of proportion/, (ledger, settle, rewrite) => {
    const { first } = ledger;
    settle(rewrite);
    ledger.first = first;
  }),
};
