import type { Point } from '../shapes/map.ts';

/** In pixels. A longer name is squeezed. */
const WIDEST_TEXT = 200;

/** Draws on a canvas in the world's units. */
export class Pen {
  readonly canvas: HTMLCanvasElement;
  readonly context: CanvasRenderingContext2D;
  centre: Point = { x: 0, z: 0 };
  #pixelsPerUnit = 1;

  constructor(canvas: HTMLCanvasElement) {
    const context = canvas.getContext('2d');
    if (!context) throw new Error('This browser has no 2D canvas');
    this.canvas = canvas;
    this.context = context;
  }

  /** Starts a frame, with `centre` in the middle and the corners `radius` away from it. */
  begin(centre: Point, radius: number, background: string): void {
    const { canvas, context } = this;
    const width = Math.round(canvas.clientWidth * devicePixelRatio);
    const height = Math.round(canvas.clientHeight * devicePixelRatio);
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    this.centre = centre;
    this.#pixelsPerUnit = Math.hypot(canvas.clientWidth, canvas.clientHeight) / 2 / radius;
    const scale = this.#pixelsPerUnit * devicePixelRatio;
    context.resetTransform();
    this.box(0, 0, width, height, background);
    context.setTransform(scale, 0, 0, scale, width / 2 - centre.x * scale, height / 2 - centre.z * scale);
  }

  /** The spot under a pointer. */
  pointAt({ clientX, clientY }: { clientX: number; clientY: number }): Point {
    const { left, top, width, height } = this.canvas.getBoundingClientRect();
    return {
      x: this.centre.x + (clientX - left - width / 2) / this.#pixelsPerUnit,
      z: this.centre.z + (clientY - top - height / 2) / this.#pixelsPerUnit,
    };
  }

  /** Runs `draw` with the origin at a point, turned by an angle. */
  at({ x, z }: Point, angle: number, draw: () => void): void {
    this.context.save();
    this.context.translate(x, z);
    this.context.rotate(angle);
    draw();
    this.context.restore();
  }

  box(x: number, z: number, width: number, height: number, colour: string): void {
    this.context.fillStyle = colour;
    this.context.fillRect(x, z, width, height);
  }

  disc({ x, z }: Point, radius: number, colour: string): void {
    this.context.beginPath();
    this.context.arc(x, z, radius, 0, 2 * Math.PI);
    this.context.fillStyle = colour;
    this.context.fill();
  }

  ring({ x, z }: Point, radius: number, colour: string, width = 0.08): void {
    this.context.beginPath();
    this.context.arc(x, z, radius, 0, 2 * Math.PI);
    this.#stroke(colour, width);
  }

  line(from: Point, to: Point, colour: string, width: number): void {
    this.context.beginPath();
    this.context.moveTo(from.x, from.z);
    this.context.lineTo(to.x, to.z);
    this.#stroke(colour, width);
  }

  /** A polygon around a point, with a corner at each of these distances. */
  polygon({ x, z }: Point, radii: readonly number[], colour: string): void {
    this.context.beginPath();
    for (const [i, radius] of radii.entries()) {
      const angle = (2 * Math.PI * i) / radii.length;
      this.context.lineTo(x + Math.cos(angle) * radius, z + Math.sin(angle) * radius);
    }
    this.context.fillStyle = colour;
    this.context.fill();
  }

  text(text: string, point: Point, colour: string, pixels = 13): void {
    this.at(point, 0, () => {
      this.context.scale(1 / this.#pixelsPerUnit, 1 / this.#pixelsPerUnit);
      Object.assign(this.context, { font: `600 ${pixels}px system-ui, sans-serif`, textAlign: 'center' });
      this.context.fillStyle = colour;
      this.context.fillText(text, 0, 0, WIDEST_TEXT);
    });
  }

  #stroke(colour: string, width: number): void {
    Object.assign(this.context, { strokeStyle: colour, lineWidth: width, lineCap: 'round' });
    this.context.stroke();
  }
}
