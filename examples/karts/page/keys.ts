import type { Controls } from '../bot.ts';

const down = new Set<string>();
addEventListener('keydown', ({ code }) => down.add(code));
addEventListener('keyup', ({ code }) => down.delete(code));
addEventListener('blur', () => down.clear());

const held = (...codes: string[]): number => Number(codes.some((code) => down.has(code)));

export const readKeys = (): Controls => ({
  throttle: held('KeyW', 'ArrowUp') - held('KeyS', 'ArrowDown'),
  steer: held('KeyD', 'ArrowRight') - held('KeyA', 'ArrowLeft'),
  boost: down.has('Space'),
});
