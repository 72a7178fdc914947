import { Player } from 'shapewire';
import type { ClientRoom } from 'shapewire/client';
import { seededRandom, simulate } from 'shapewire/testing';
import { describe, expect, onTestFinished, test } from 'vitest';
import { autoplay } from '../../examples/cards/bot.ts';
import { type Card, DECK, label, shuffled } from '../../examples/cards/cards.ts';
import { Eights } from '../../examples/cards/eights.ts';
import { Draw, type game, Play, Table, TURN_SECONDS } from '../../examples/cards/shapes.ts';
import { describeTable } from '../../examples/cards/view.ts';

type Client = ClientRoom<typeof game>;

const BAD_NETWORK = { latency: 250, jitter: 80, loss: 0.2, burst: 2 };
const WATCH = { options: { watch: true } };

/** The top card, the first player's hand, then the second's. */
const DEAL = '5♣  9♣ 8♦ K♥ 2♠ 3♠  9♥ J♥ Q♥ 4♦ 6♦';

function card(text: string): Card {
  const found = DECK.find((each) => label(each) === text);
  if (!found) throw new Error(`There is no ${text}`);
  return found;
}

const handOf = (client: Client): string => [...client.player.hand].map(label).join(' ');

/** Opens a room whose deck starts with these cards, and goes on as the seed shuffles it. */
async function open(first: string, seed = 1) {
  const stacked = (first.match(/\S+/g) ?? []).map(card);
  const random = seededRandom(seed);
  class Stacked extends Eights {
    protected override shuffle(cards: readonly Card[]): Card[] {
      const front = cards === DECK ? stacked : [];
      return [...front, ...shuffled(cards, random).filter((each) => !front.includes(each))];
    }
  }
  const sim = await simulate(Stacked);
  onTestFinished(async () => {
    await sim.close();
    expect(sim.room.stats.errors).toBe(0);
  });
  const [table] = sim.room.world.query(Table);
  const dealt = async (): Promise<void> => {
    await sim.until(() => table.phase === 'playing', 10_000);
    await sim.settle();
  };
  const cardsInPlay = (): string[] => {
    const hands = [...sim.room.world.query(Player)].flatMap((player) => [...player.hand]);
    return [table.top, ...table.stock, ...table.discards, ...hands].map(label).sort();
  };
  return { sim, table, dealt, cardsInPlay };
}

describe('the cards example', () => {
  test.each([2, 3, 4])('%i bots finish a round on a bad network, and start the next', async (count) => {
    const { sim, table, dealt, cardsInPlay } = await open('', count);
    const refusals: string[] = [];
    const bots: Client[] = [];
    while (bots.length < count) bots.push(await sim.join());
    const spectator = await sim.join({ ...BAD_NETWORK, ...WATCH });
    for (const bot of bots) {
      sim.link(bot).set(BAD_NETWORK);
      autoplay(bot, ({ code }) => refusals.push(code));
    }
    await dealt();
    await sim.advance(3000);
    sim.link(bots[0]).drop(4000);

    await sim.until(() => table.phase === 'over', 900_000);
    await sim.settle();
    const winners = bots.filter((bot) => handOf(bot) === '');
    expect(winners.map((bot) => bot.player.wins)).toEqual([1]);
    expect(spectator.world.query(Table).first()?.winner?.netId).toBe(winners[0].player.netId);
    expect(cardsInPlay()).toEqual(DECK.map(label).sort());
    expect(refusals.filter((code) => code !== 'outcomeUnknown')).toEqual([]);

    await dealt();
    expect(table.round).toBe(2);
    expect(table.turn).toBe(sim.playerOf(bots[1]));
    expect(bots.map((bot) => bot.player.hand.count)).toEqual(bots.map(() => 5));
  });

  test('an illegal play is refused and changes nothing', async () => {
    const { sim, table, dealt } = await open(DEAL);
    const [first, second, spectator] = [await sim.join(), await sim.join(), await sim.join(WATCH)];
    await expect(first.call(Draw)).rejects.toMatchObject({ code: 'notYourTurn' });
    await dealt();

    await expect(second.call(Play, { card: card('9♥') })).rejects.toMatchObject({ code: 'notYourTurn' });
    await expect(spectator.call(Draw)).rejects.toMatchObject({ code: 'role' });
    await expect(first.call(Play, { card: card('A♣') })).rejects.toMatchObject({ code: 'notInHand' });
    await expect(first.call(Play, { card: card('K♥') })).rejects.toMatchObject({ code: 'doesNotFit' });
    await expect(first.call(Play, { card: card('9♣'), suit: '♠' })).rejects.toMatchObject({ code: 'notAnEight' });
    expect([handOf(first), label(table.top)]).toEqual(['9♣ 8♦ K♥ 2♠ 3♠', '5♣']);

    await first.call(Play, { card: card('8♦'), suit: '♥' });
    await expect(second.call(Play, { card: card('4♦') })).rejects.toMatchObject({ code: 'doesNotFit' });
    await second.call(Play, { card: card('J♥') });
    await sim.settle();
    const [seen] = first.world.query(Table);
    expect(describeTable(first, seen)).toMatch(/J♥, follow ♥ >you \[9♣ K♥ 2♠ 3♠\] +\S+ \[4\]$/);
  });

  test('no byte that an opponent or a spectator receives depends on a hidden card', async () => {
    async function record(deal: string, seed: number) {
      const { sim, dealt } = await open(deal, seed);
      const holder = await sim.join({ recording: true });
      const opponent = await sim.join({ recording: true });
      const spectator = await sim.join({ recording: true, ...WATCH });
      await dealt();
      await expect(holder.call(Play, { card: card('K♥') })).rejects.toThrow();
      await holder.call(Play, { card: card('9♣') });
      await opponent.call(Play, { card: card('9♥') });
      await holder.call(Draw);
      const latecomer = await sim.join({ recording: true, ...WATCH });
      const [own, ...others] = [holder, opponent, spectator, latecomer].map((client) => sim.link(client));
      await sim.settle();
      // The first packet is Colyseus's handshake, which holds a random reconnection token.
      return { own: own.received.slice(1), others: others.map((link) => link.received.slice(1)) };
    }

    // The hands share only the card that is played, at another place, and the stocks differ too.
    const one = await record(DEAL, 1);
    const other = await record('5♣  A♠ 10♦ 7♣ 7♥ 9♣  9♥ J♥ Q♥ 4♦ 6♦', 2);
    for (const packets of one.others) expect(packets.length).toBeGreaterThan(1);
    expect(other.others).toEqual(one.others);
    expect(other.own).not.toEqual(one.own);
  });

  test('a player who drops keeps the hand, and the timer draws for them', async () => {
    const { sim, table, dealt } = await open(DEAL);
    const [first, second] = [await sim.join(), await sim.join()];
    await dealt();

    sim.link(first).drop((TURN_SECONDS + 3) * 1000);
    await sim.advance((TURN_SECONDS - 1) * 1000);
    expect(table.turn).toBe(sim.playerOf(first));
    await sim.until(() => first.status === 'connected', 10_000);
    expect(table.turn).toBe(sim.playerOf(second));
    expect(handOf(first)).toMatch(/^9♣ 8♦ K♥ 2♠ 3♠ \S+$/);

    const before = handOf(first);
    const reloaded = await sim.reload(first);
    expect(handOf(reloaded)).toBe(before);
    await second.call(Draw);
    await reloaded.call(Play, { card: card('9♣') });
    expect(label(table.top)).toBe('9♣');
  });

  test('a player who leaves gives up the turn and the cards, and the last one wins', async () => {
    const { sim, table, dealt, cardsInPlay } = await open(DEAL);
    const [first, second, third] = [await sim.join(), await sim.join(), await sim.join()];
    await dealt();

    await sim.until(first.leave());
    await sim.settle();
    expect(table.turn).toBe(sim.playerOf(second));
    expect(cardsInPlay()).toEqual(DECK.map(label).sort());

    sim.link(second).drop(60_000);
    await sim.until(() => table.phase === 'over', 40_000);
    expect(table.winner).toBe(sim.playerOf(third));
    await sim.advance(6000);
    expect([table.phase, handOf(third)]).toEqual(['waiting', '']);

    await sim.join();
    await dealt();
    expect([table.round, table.seats.count]).toEqual([2, 2]);
  });

  test('a latecomer waits for the next round, and a fifth player watches', async () => {
    const { sim, table, dealt } = await open(DEAL);
    await sim.join();
    await sim.join();
    await dealt();
    const late = [await sim.join(), await sim.join(), await sim.join()];

    expect(late.map((client) => client.roles)).toEqual([['player'], ['player'], ['spectator']]);
    expect([table.seats.count, handOf(late[0])]).toEqual([2, '']);
  });

  test('the discards become the stock when it runs out', async () => {
    const { sim, table, dealt } = await open(DEAL);
    const [first, second] = [await sim.join(), await sim.join()];
    await dealt();
    await first.call(Play, { card: card('9♣') });
    for (let turn = 0; table.stock.length > 0; turn++) await [second, first][turn % 2].call(Draw);

    await first.call(Draw);
    expect(handOf(first)).toMatch(/ 5♣$/);
    const before = handOf(second);
    await second.call(Draw);
    expect(handOf(second)).toBe(before);
  });
});
