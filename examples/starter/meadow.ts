import { type CharacterOf, type Client, Refusal, replicatedRoom } from 'shapewire/server';
import { game, Paint, SIZE, WalkTo } from './shapes.ts';

const SPEED = 160;

interface Point {
  x: number;
  y: number;
}

export class Meadow extends replicatedRoom(game) {
  private readonly goals = new Map<CharacterOf<typeof game>, Point>();

  onCreate(): void {
    this.handle(WalkTo, ({ character }, goal) => this.goals.set(character, goal));
    this.handle(Paint, ({ player, character }, { colour }) => {
      if (player.coins === 0) throw new Refusal('noCoins', 'You cannot pay for that.');
      player.coins--;
      character.colour = colour;
    });
  }

  onJoin(client: Client): void {
    const player = this.playerOf(client);
    if (!player.character || this.isRestored(player)) return;
    player.character.x = Math.random() * SIZE;
    player.character.y = Math.random() * SIZE;
  }

  onTick(seconds: number): void {
    for (const [character, goal] of this.goals) {
      if (!character.exists || walk(character, goal, SPEED * seconds)) this.goals.delete(character);
    }
  }
}

/** Takes a step of at most this length, and says whether it arrived. */
function walk(from: Point, to: Point, step: number): boolean {
  const share = Math.min(1, step / Math.hypot(to.x - from.x, to.y - from.y));
  from.x += (to.x - from.x) * share;
  from.y += (to.y - from.y) * share;
  return share === 1;
}
