// Serves the release that RELEASE names.
import { logger, replicatedRoom, serve } from 'shapewire/server';
import { releases, Where } from '../releases.ts';

const release = Number(process.env.RELEASE);

class Match extends replicatedRoom(releases[release], { lowestVersion: Number(process.env.LOWEST_VERSION ?? 0) }) {
  static async onAuth(token) {
    logger.info(`signing in ${token}`);
    return true;
  }

  onCreate() {
    this.handle(Where, () => ({ release }));
  }
}

class Town extends Match {
  static worldOf = () => 'town';
}

await serve({ rooms: { match: Match, town: Town } });
