import { join } from 'node:path';
import { Player } from 'shapewire';
import { type Client, replicatedRoom, serve } from 'shapewire/server';
import { answerParent } from '../load/child.ts';
import { Earn, EarnPlainly, game } from './bank.ts';
import { databaseIn, writeWhole } from './keepers.ts';

class Bank extends replicatedRoom(game) {
  static worldOf = () => 'bank';

  accountOf(_: Client, { name }: Record<string, unknown>): string {
    return String(name);
  }

  onCreate(): void {
    this.handle(Earn, ({ player }) => ({ gold: ++player.gold }));
  }
}

/** The baseline answers once the next second's file is written. */
const jsonBank = (folder: string) =>
  class extends replicatedRoom(game) {
    accountOf = () => null;

    onCreate(): void {
      const waiting: (() => void)[] = [];
      this.handle(EarnPlainly, ({ player }) => {
        const gold = ++player.gold;
        return new Promise((resolve) => waiting.push(() => resolve({ gold })));
      });
      this.clock.setInterval(async () => {
        const answers = waiting.splice(0);
        await writeWhole(join(folder, 'bank.json'), JSON.stringify([...this.world.query(Player)]));
        for (const answer of answers) answer();
      }, 1000);
    }
  };

const api = {
  async start(kind: string, folder: string): Promise<string> {
    const env = { HOST: '127.0.0.1', PORT: '0', LOG_LEVEL: 'warn', MATCHMAKING_PER_MINUTE: '100000' };
    const rooms = { bank: kind === 'json' ? jsonBank(folder) : Bank };
    return (await serve({ rooms, env: { ...env, DATABASE_URL: databaseIn(folder) } })).url;
  },
};

export type BankApi = typeof api;

answerParent(api);
