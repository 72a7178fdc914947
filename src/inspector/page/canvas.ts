import type { RefObject } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';

/** A cleared canvas. Drawing is in CSS pixels. */
export interface Sheet {
  readonly pen: CanvasRenderingContext2D;
  readonly width: number;
  readonly height: number;
}

const KINDS = 10;

/** One of the style sheet's colours. */
export const colour = (name: string): string => getComputedStyle(document.body).getPropertyValue(`--${name}`);

/** The name of an archetype's colour, and of the class that gives it. */
export const kindOf = (archetype: number): string => `kind${archetype % KINDS}`;

function sheetOf(canvas: HTMLCanvasElement): Sheet {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext('2d') as CanvasRenderingContext2D;
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = '11px system-ui, sans-serif';
  return { pen, width, height };
}

/** Draws again whenever `draw` is another function, and whenever the canvas has another size. */
export function useCanvas(draw: (sheet: Sheet) => void): RefObject<HTMLCanvasElement | null> {
  const ref = useRef<HTMLCanvasElement>(null);
  useLayoutEffect(() => {
    const canvas = ref.current as HTMLCanvasElement;
    // It also reports the first size, before the next paint.
    const observer = new ResizeObserver(() => draw(sheetOf(canvas)));
    observer.observe(canvas);
    return () => observer.disconnect();
  }, [draw]);
  return ref;
}
