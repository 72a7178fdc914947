import { archetype, catalog, codec, command, Listed, mixin, Player, rpc } from 'shapewire';
import { Refusal, replicatedRoom } from 'shapewire/server';

export const Purse = mixin('Purse', {
  extends: [Player],
  replicated: 'reliable',
  propagates: 'serverAuthoritative',
  fields: { coins: codec.u8.saturate() },
});
export const Earn = rpc('Earn', { fields: { coins: codec.u16 }, reply: { total: codec.varUInt } });
export const Fail = rpc('Fail', { fields: { code: codec.str(64) } });
export const Ban = rpc('Ban', { roles: ['admin'] });
export const Upload = command('Upload', { fields: { bytes: codec.blob(200_000) } });
export const game = catalog({ Purse, Earn, Fail, Ban, Upload });

/** A small game for the tests of the server around it. */
export function bankRoom(options?) {
  return class Bank extends replicatedRoom(game, options) {
    uploaded = 0;

    onCreate(_options?) {
      this.handle(Earn, ({ player }, { coins }) => {
        player.coins += coins;
        return { total: player.coins };
      });
      this.handle(Fail, (_, { code }) => {
        throw new Refusal(code);
      });
      this.handle(Ban, () => {});
      this.handle(Upload, (_, { bytes }) => {
        this.uploaded += bytes.length;
      });
    }
  };
}

export const OpenBank = archetype('OpenBank', { includes: [Listed], replicated: 'reliable' });
export const lobby = catalog({ OpenBank });
