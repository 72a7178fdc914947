import { CanvasTexture, SRGBColorSpace } from 'three';
import type { Team } from '../pitch.ts';

export const COLOURS: Record<Team, string> = { blue: '#2f8cff', orange: '#ff7a1f' };
export const NIGHT = '#0b1230';

/** A texture, drawn here so that the game needs no files. */
export function painted(width: number, height: number, paint: (pen: CanvasRenderingContext2D) => void): CanvasTexture {
  const canvas = Object.assign(document.createElement('canvas'), { width, height });
  paint(canvas.getContext('2d') as CanvasRenderingContext2D);
  return Object.assign(new CanvasTexture(canvas), { colorSpace: SRGBColorSpace, anisotropy: 4 });
}
