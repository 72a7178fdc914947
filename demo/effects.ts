import { Body, Shot, Slain } from '../shapes/index.ts';
import { ahead, bearing, distance, type Point } from '../shapes/map.ts';
import { BARREL } from './figures.ts';
import type { Pen } from './pen.ts';
import type { Room } from './types.ts';

interface Effect {
  readonly start: number;
  readonly ms: number;
  draw(progress: number): void;
}

/** Short animations, which fade as they go. */
export class Effects {
  readonly #pen: Pen;
  #running: Effect[] = [];

  constructor(room: Room, pen: Pen) {
    this.#pen = pen;
    room.drawn.on(Shot, ({ by, hit, end }) => {
      // This player's own tracer was drawn as the button went down.
      if (by?.is(Body) && !by.isMine) this.tracer(by.position, end, '#ffd9a0');
      if (hit?.is(Body)) this.#burst(hit.position, 1.3, '#fff3c4');
    });
    room.drawn.on(Slain, ({ creature }) => creature?.is(Body) && this.#burst(creature.position, 3, '#ffc94d'));
  }

  tracer(from: Point, to: Point, colour: string): void {
    const tail = (share: number): Point =>
      ahead(from, bearing(from, to), BARREL + (distance(from, to) - BARREL) * share);
    this.#add(180, (progress) => this.#pen.line(tail(progress ** 2), to, colour, 0.12));
  }

  float(text: string, { x, z }: Point): void {
    this.#add(1200, (progress) => this.#pen.text(text, { x, z: z - 2.2 - progress * 1.5 }, '#ffc94d', 18));
  }

  draw(): void {
    const now = performance.now();
    this.#running = this.#running.filter(({ start, ms }) => now < start + ms);
    for (const { start, ms, draw } of this.#running) {
      const progress = (now - start) / ms;
      this.#pen.context.globalAlpha = 1 - progress ** 2;
      draw(progress);
    }
    this.#pen.context.globalAlpha = 1;
  }

  #burst(at: Point, size: number, colour: string): void {
    this.#add(size * 180, (progress) => {
      for (let spark = 0; spark < 9; spark++) {
        this.#pen.disc(ahead(at, spark * 0.7, size * Math.sqrt(progress)), 0.16 * (1 - progress / 2), colour);
      }
    });
  }

  #add(ms: number, draw: Effect['draw']): void {
    const start = performance.now();
    // A hidden tab draws no frames, but still hears events.
    if (!document.hidden) this.#running.push({ start, ms, draw });
  }
}
