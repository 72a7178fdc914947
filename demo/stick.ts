import { ahead } from '../shapes/map.ts';
import { byId } from './dom.ts';

/** A thumb that is within this share of the radius points nowhere. */
const DEAD_ZONE = 0.2;

/** A stick on a touch screen. It follows its finger wherever that goes, until it is lifted. */
export class Stick {
  isHeld = false;
  angle: number | undefined;
  readonly #pad: HTMLElement;

  constructor(id: string) {
    const pad = (this.#pad = byId(id, HTMLElement));
    pad.onpointerdown = (event) => {
      pad.setPointerCapture(event.pointerId);
      this.#follow(event);
    };
    pad.onpointermove = (event) => pad.hasPointerCapture(event.pointerId) && this.#follow(event);
    pad.onlostpointercapture = () => {
      [this.isHeld, this.angle] = [false, undefined];
      pad.style.removeProperty('--knob');
    };
  }

  #follow({ clientX, clientY }: PointerEvent): void {
    const { left, top, width } = this.#pad.getBoundingClientRect();
    const radius = width / 2;
    const [x, z] = [clientX - left - radius, clientY - top - radius];
    const angle = Math.atan2(z, x);
    this.isHeld = true;
    this.angle = Math.hypot(x, z) > radius * DEAD_ZONE ? angle : undefined;
    const knob = ahead({ x: 0, z: 0 }, angle, Math.min(Math.hypot(x, z), radius / 2));
    this.#pad.style.setProperty('--knob', `${knob.x}px ${knob.z}px`);
  }
}
