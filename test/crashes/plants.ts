// Faults that the crash runner must catch. Each is planted in the server.
import { setTimeout as sleep } from 'node:timers/promises';
import { Holder } from '../../src/storage/holder.ts';
import { Saving } from '../../src/storage/saving.ts';
import { faultIn, type Plant } from '../support/planting.ts';
import { Chest } from './game.ts';
import { Town } from './town.ts';

export const PLANTS: Record<string, Plant> = {
  tornCommit: faultIn(Holder, 'commit', /(gold|items) (was|were) made or lost/, async (_, commit, writes, ...rest) => {
    const ofKind = (kind) => writes.filter(({ key }) => key.kind === kind);
    await commit(ofKind('world'), ...rest);
    await sleep(400);
    return commit(ofKind('account'), ...rest);
  }),
  earlyAnswer: faultIn(Saving, 'whenSaved', /an answered durable trade is gone/, async () => {}),
  lateCommit: faultIn(Holder, 'commit', /a trade was lost that was \d+ ms old/, async (_, commit, writes, ...rest) => {
    if (writes.some(({ key }) => key.kind === 'account')) await sleep(1200);
    return commit(writes, ...rest);
  }),
  slowOpening: faultIn(Holder, 'enrol', /playable only after/, (_, enrol) => sleep(4000).then(enrol)),
  misplacedGold: faultIn(Town, 'onCreate', /the stored trades leave/, (town, onCreate, options) => {
    onCreate(options);
    const [one, other] = town.world.query(Chest);
    if (town.restored) [one.gold, other.gold] = [other.gold, one.gold];
  }),
};
