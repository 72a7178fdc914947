import { Player } from 'shapewire';
import { type Client, type Delayed, type PlayerOf, Refusal, replicatedRoom } from 'shapewire/server';
import { type Card, DECK, fits, type Suit, shuffled } from './cards.ts';
import { Draw, game, Moved, NAME_LENGTH, Play, SEATS, Table, TURN_SECONDS } from './shapes.ts';

type Seated = PlayerOf<typeof game>;

const HAND_SIZE = 5;
const BREAK_SECONDS = 5;

export class Eights extends replicatedRoom(game) {
  private readonly table = this.world.create(Table);
  private timer?: Delayed;
  private guests = 0;

  async onCreate(options: { isPrivate?: unknown }): Promise<void> {
    this.handle(Play, ({ player }, { card, suit }) => this.play(player, card, suit));
    this.handle(Draw, ({ player }) => this.draw(player));
    this.world.onCreate(Player, () => {
      if (this.table.secondsLeft === 0) this.countDown(BREAK_SECONDS, () => this.deal());
    });
    // A player who only drops is not deleted: the hand waits, and the timer takes their turns.
    this.world.onDelete(Player, (player) => this.unseat(player));
    this.table.isPrivate = options.isPrivate === true;
    await this.setPrivate(this.table.isPrivate);
  }

  async onJoin(client: Client, options: { name?: unknown }): Promise<void> {
    const typed = typeof options.name === 'string' ? options.name.replace(/[\p{Cc}\p{Cs}]/gu, '').trim() : '';
    this.playerOf(client).name = [...typed].slice(0, NAME_LENGTH).join('') || `Guest-${++this.guests}`;
    await this.tellLobby(this.players());
  }

  async onLeave(client: Client): Promise<void> {
    await this.tellLobby(this.players().filter((player) => player !== this.playerOf(client)));
  }

  // Watching is no privilege, so a client may simply ask for it.
  rolesOf(_client: Client, options: { watch?: unknown }): string[] {
    return options.watch === true || this.players().length >= SEATS ? ['spectator'] : ['player'];
  }

  /** Not `Math.random`, whose next values can be worked out from those that a player has seen. */
  protected shuffle(cards: readonly Card[]): Card[] {
    return shuffled(cards, () => crypto.getRandomValues(new Uint32Array(1))[0] / 2 ** 32);
  }

  private players(): Seated[] {
    return [...this.world.query(Player)].filter((player) => player.roles.includes('player'));
  }

  private tellLobby(players: readonly Seated[]): Promise<void> {
    return this.setMetadata({ players: players.map(({ name }) => name) });
  }

  private deal(): void {
    const { table } = this;
    const players = this.players();
    table.seats.clear();
    table.winner = null;
    for (const player of players) player.hand.clear();
    if (players.length < 2) {
      table.phase = 'waiting';
      return;
    }
    const [top, ...stock] = this.shuffle(DECK);
    for (const player of players) {
      table.seats.add(player);
      for (const card of stock.splice(0, HAND_SIZE)) player.hand.add(card);
    }
    table.stock = stock;
    table.discards = [];
    table.top = top;
    table.suit = top.suit;
    table.phase = 'playing';
    this.giveTurn(players[table.round++ % players.length]);
  }

  private play(player: Seated, card: Card, suit?: Suit): void {
    const { table } = this;
    if (table.turn !== player) throw new Refusal('notYourTurn');
    if (!player.hand.contains(card)) throw new Refusal('notInHand');
    if (!fits(card, table)) throw new Refusal('doesNotFit', `Follow ${table.suit} or ${table.top.rank}, or play an 8`);
    if (suit && card.rank !== '8') throw new Refusal('notAnEight', 'Only an 8 changes the suit');

    player.hand.remove(card);
    table.discards.push(table.top);
    table.top = card;
    table.suit = suit ?? card.suit;
    this.emit(Moved, { player, card }, 'everyone');
    if (player.hand.count === 0) this.finish(player);
    else this.giveTurn(this.after(player));
  }

  /** Allowed with a card that fits, too, so that drawing says nothing about a hand. */
  private draw(player: Seated): void {
    const { table } = this;
    if (table.turn !== player) throw new Refusal('notYourTurn');
    if (table.stock.length === 0) table.stock = this.shuffle(table.discards.splice(0));
    const card = table.stock.pop();
    if (card) player.hand.add(card);
    this.emit(Moved, { player }, 'everyone');
    this.giveTurn(this.after(player));
  }

  private unseat(player: Seated): void {
    const { table } = this;
    if (!table.seats.contains(player)) return;
    const next = this.after(player);
    table.seats.remove(player);
    if (table.phase !== 'playing') return;
    table.discards.push(...player.hand);
    if (table.seats.count === 1) this.finish(next);
    else if (table.turn === player) this.giveTurn(next);
  }

  private after(player: Seated): Seated {
    const { seats } = this.table;
    return seats.get((seats.indexOf(player) + 1) % seats.count) ?? player;
  }

  private giveTurn(player: Seated): void {
    this.table.turn = player;
    this.countDown(TURN_SECONDS, () => this.draw(player));
  }

  private finish(winner: Seated): void {
    winner.wins++;
    this.table.phase = 'over';
    this.table.winner = winner;
    this.table.turn = null;
    this.countDown(BREAK_SECONDS, () => this.deal());
  }

  /** One timer serves turns and breaks, so starting either cancels the other. */
  private countDown(seconds: number, then: () => void): void {
    this.timer?.clear();
    this.table.secondsLeft = seconds;
    this.timer = this.clock.setInterval(() => {
      if (--this.table.secondsLeft > 0) return;
      this.timer?.clear();
      then();
    }, 1000);
  }
}
