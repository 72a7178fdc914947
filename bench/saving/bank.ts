import { catalog, codec, field, mixin, Player, rpc } from 'shapewire';

export const PLAYERS = 1000;
export const Earn = rpc('Earn', { reply: { gold: codec.varUInt }, durable: true });
export const EarnPlainly = rpc('EarnPlainly', { reply: { gold: codec.varUInt } });
const Wallet = mixin('Wallet', {
  replicated: 'reliable',
  propagates: 'serverAuthoritative',
  extends: [Player],
  saved: true,
  fields: { gold: field(codec.varUInt).owner() },
});
export const game = catalog({ Wallet, Earn, EarnPlainly });
