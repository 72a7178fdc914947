import { Player } from 'shapewire';
import { Emoted, Hit, Shot, Slain } from '../shapes/index.ts';
import { ahead, bearing, distance, type Point } from '../shapes/map.ts';
import { BARREL, COLOURS } from './figures.ts';
import type { Pen } from './pen.ts';
import type { Room } from './types.ts';

interface Effect {
  readonly start: number;
  readonly ms: number;
  draw(progress: number): void;
}

const above = ({ x, z }: Point, height: number): Point => ({ x, z: z - height });

/** Short animations, which fade as they go. */
export class Effects {
  readonly #pen: Pen;
  /** An effect takes the place of one that has its key. */
  readonly #running = new Map<unknown, Effect>();

  /** This player's own shots and emotes are predicted, so these listeners hear of them at once, and only once. */
  constructor(room: Room, pen: Pen) {
    this.#pen = pen;
    const { drawn } = room;
    drawn.on(Shot, ({ by, end }) => by && this.#tracer(by.position, end, by.isMine ? COLOURS.me : '#ffd9a0'));
    drawn.on(Hit, ({ body }) => body && this.#burst(body.position, 1.3, body.isMine ? '#ff6b5e' : '#fff3c4'));
    drawn.on(Slain, ({ creature }) => creature && this.#burst(creature.position, 3, '#ffc94d'));
    drawn.on(Emoted, ({ by, word }) => {
      this.#add(2500, () => by?.exists && pen.text(word, above(by.position, 2.4), '#ffffff', 20), by);
    });
    room.world.onChange(
      Player,
      ({ isMine, balance }, _, previous) => {
        if (!isMine || balance <= previous.balance) return;
        const [text, { position }] = [`+${balance - previous.balance}`, room.smooth(room.character)];
        this.#add(1200, (progress) => pen.text(text, above(position, 2.2 + progress * 1.5), '#ffc94d', 18));
      },
      { previous: ['balance'] },
    );
  }

  draw(): void {
    const now = performance.now();
    for (const [key, { start, ms, draw }] of this.#running) {
      const progress = (now - start) / ms;
      if (progress >= 1) {
        this.#running.delete(key);
        continue;
      }
      this.#pen.context.globalAlpha = 1 - progress ** 2;
      draw(progress);
    }
    this.#pen.context.globalAlpha = 1;
  }

  #tracer(from: Point, to: Point, colour: string): void {
    const tail = (share: number): Point =>
      ahead(from, bearing(from, to), BARREL + (distance(from, to) - BARREL) * share);
    this.#add(180, (progress) => this.#pen.line(tail(progress ** 2), to, colour, 0.12));
  }

  #burst(at: Point, size: number, colour: string): void {
    this.#add(size * 180, (progress) => {
      for (let spark = 0; spark < 9; spark++) {
        this.#pen.disc(ahead(at, spark * 0.7, size * Math.sqrt(progress)), 0.16 * (1 - progress / 2), colour);
      }
    });
  }

  #add(ms: number, draw: Effect['draw'], key: unknown = draw): void {
    const start = performance.now();
    // A hidden tab draws no frames, but still hears events.
    if (!document.hidden) this.#running.set(key, { start, ms, draw });
  }
}
