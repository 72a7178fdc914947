import { ahead, CAMP, distance, EDGE, GATE, type Point, ROCKS, VIEW_RADIUS } from '../shapes/map.ts';
import type { Pen } from './pen.ts';

const MEADOW = {
  beyond: '#0d1a17',
  ground: '#1d3a30',
  tile: '#1f3e33',
  tuft: '#35634a',
  rock: '#55706c',
  top: '#6c8883',
};
const CAVERN = {
  beyond: '#0d0b17',
  ground: '#221d38',
  tile: '#25203d',
  tuft: '#493d7a',
  rock: '#4d4670',
  top: '#655c8e',
};
export const SHADOW = '#00000040';
const TILE = 4;

export const paletteOf = (area: string | undefined): typeof MEADOW => (area === 'cavern' ? CAVERN : MEADOW);

/** The same number from 0 to 1 for the same spot, on every frame. */
const noise = (x: number, z: number): number => Math.abs(Math.sin(x * 12.99 + z * 78.23) * 43758.5) % 1;

export function drawTerrain(pen: Pen, area: string | undefined, centre: Point, seconds: number): void {
  const palette = paletteOf(area);
  pen.begin(centre, VIEW_RADIUS - 4, palette.beyond);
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

  pen.disc(GATE, GATE.radius, paletteOf(area === 'cavern' ? 'meadow' : 'cavern').ground);
  for (const phase of [0, 1, 2]) pen.ring(GATE, GATE.radius * (1 - ((seconds * 0.4 + phase / 3) % 1)), '#b79cff60');
  pen.ring(GATE, GATE.radius, '#b79cff', 0.18);
  pen.text(area === 'cavern' ? 'TO THE MEADOW' : 'TO THE CAVERN', { x: GATE.x, z: GATE.z - 2.5 }, '#cdbbff');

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
