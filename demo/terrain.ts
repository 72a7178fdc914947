import { ahead, CAMP, distance, EDGE, type Point, ROCKS, VIEW_RADIUS } from '../shapes/map.ts';
import { GATES, type Place } from '../shapes/places.ts';
import type { Pen } from './pen.ts';

type Palette = Record<'beyond' | 'ground' | 'tile' | 'tuft' | 'rock' | 'top' | 'gate', string>;

export const PALETTES: Record<Place, Palette> = {
  meadow: {
    beyond: '#0d1a17',
    ground: '#1d3a30',
    tile: '#1f3e33',
    tuft: '#35634a',
    rock: '#55706c',
    top: '#6c8883',
    gate: '#7be495',
  },
  cavern: {
    beyond: '#0d0b17',
    ground: '#221d38',
    tile: '#25203d',
    tuft: '#493d7a',
    rock: '#4d4670',
    top: '#655c8e',
    gate: '#b79cff',
  },
  dunes: {
    beyond: '#1c130b',
    ground: '#4a3520',
    tile: '#4e3822',
    tuft: '#7d5f36',
    rock: '#8a6644',
    top: '#a67f57',
    gate: '#ffb066',
  },
};
export const SHADOW = '#00000040';
const TILE = 4;
/** A small screen shows less of the world, and not a smaller one. */
const LEAST_PIXELS_PER_UNIT = 17;

/** The same number from 0 to 1 for the same spot, on every frame. */
const noise = (x: number, z: number): number => Math.abs(Math.sin(x * 12.99 + z * 78.23) * 43758.5) % 1;

export function drawTerrain(pen: Pen, place: Place, centre: Point, seconds: number): void {
  const palette = PALETTES[place];
  pen.begin(
    centre,
    Math.min(VIEW_RADIUS - 4, Math.hypot(innerWidth, innerHeight) / 2 / LEAST_PIXELS_PER_UNIT),
    palette.beyond,
  );
  pen.box(-EDGE - 1, -EDGE - 1, EDGE * 2 + 2, EDGE * 2 + 2, palette.ground);
  for (let x = -EDGE; x < EDGE; x += TILE) {
    for (let z = -EDGE; z < EDGE; z += TILE) {
      if (distance(centre, { x, z }) > VIEW_RADIUS + TILE) continue;
      if ((x + z) % (TILE * 2) === 0) pen.box(x, z, TILE, TILE, palette.tile);
      const tuft = { x: x + noise(x, z) * TILE, z: z + noise(z, x + 1) * TILE };
      for (const lean of [-2.1, -1.57, -1]) pen.line(tuft, ahead(tuft, lean, 0.35), palette.tuft, 0.07);
    }
  }

  pen.disc(CAMP, CAMP.radius, '#ffc94d14');
  pen.ring(CAMP, CAMP.radius, '#ffc94d70', 0.12);
  pen.disc(CAMP, 1.4 + Math.sin(seconds * 5) * 0.08, '#ff9a3c26');
  pen.at(CAMP, seconds, () => pen.polygon(CAMP, [0.7, 0.4, 0.7, 0.4, 0.7, 0.4, 0.7, 0.4, 0.7, 0.4], '#ff9a3c'));
  pen.disc(CAMP, 0.28, '#ffe9a8');
  pen.text('CAMP', { x: CAMP.x, z: CAMP.z + CAMP.radius - 0.8 }, '#ffc94db0');

  for (const gate of GATES[place]) {
    const { ground, gate: glow } = PALETTES[gate.to];
    pen.disc(gate, gate.radius, ground);
    for (const phase of [0, 1, 2]) pen.ring(gate, gate.radius * (1 - ((seconds * 0.4 + phase / 3) % 1)), `${glow}60`);
    pen.ring(gate, gate.radius, glow, 0.18);
    pen.text(gate.to.toUpperCase(), { x: gate.x, z: gate.z + gate.radius + 0.9 }, glow);
  }

  for (const { x, z, radius } of ROCKS) {
    const corners = Array.from({ length: 9 }, (_, i) => radius * (0.98 + noise(x, i) * 0.14));
    pen.polygon({ x: x + 0.25, z: z + 0.35 }, corners, SHADOW);
    pen.polygon({ x, z }, corners, palette.rock);
    pen.polygon(
      { x: x - radius * 0.12, z: z - radius * 0.18 },
      corners.map((corner) => corner * 0.68),
      palette.top,
    );
  }
}
