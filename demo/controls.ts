import { ahead, type Point } from '../shapes/map.ts';
import type { Steering } from '../shapes/movement.ts';
import { startKeyboard } from './keyboard.ts';
import type { Pen } from './pen.ts';
import { Stick } from './stick.ts';

/** How far from the player, who is in the middle of the screen, a stick aims. */
const AIM_PIXELS = 200;

/** Walking and aiming, by keys and mouse or by two sticks. */
export class Controls {
  readonly #stage: Pen;
  readonly #keys = startKeyboard();
  readonly #walkStick = new Stick('walk-stick');
  readonly #shootStick = new Stick('shoot-stick');
  #pointer = { clientX: innerWidth, clientY: innerHeight / 2 };
  #click: Point | undefined;
  #isFiring = false;
  #hasFired = false;

  constructor(stage: Pen, minimap: Pen) {
    this.#stage = stage;
    const { canvas } = stage;
    addEventListener('contextmenu', (event) => event.target instanceof HTMLInputElement || event.preventDefault());
    canvas.onpointermove = (event) => (this.#pointer = event);
    canvas.onpointerdown = (event) => {
      this.#pointer = event;
      canvas.setPointerCapture(event.pointerId);
      if (event.button === 0) this.#isFiring = this.#hasFired = true;
      else this.#click = stage.pointAt(event);
    };
    canvas.onlostpointercapture = () => (this.#isFiring = false);
    addEventListener('blur', () => (this.#isFiring = false));
    minimap.canvas.onpointerdown = (event) => (this.#click = minimap.pointAt(event));
  }

  /** Where to walk, and a spot that was clicked since the last call. Call it once a frame. */
  takeSteering(): Steering {
    const click = this.#click;
    this.#click = undefined;
    const { angle } = this.#walkStick;
    const { x, z } = angle === undefined ? this.#keys() : ahead({ x: 0, z: 0 }, angle, 100);
    return { x: Math.round(x), z: Math.round(z), click };
  }

  /** The spot under the mouse, or the one that a stick last pointed to. */
  target(): Point {
    const isAiming = this.#isFiring || this.#hasFired || this.#shootStick.isHeld;
    const angle = isAiming ? this.#shootStick.angle : this.#walkStick.angle;
    if (angle !== undefined) {
      const { x, z } = ahead({ x: innerWidth / 2, z: innerHeight / 2 }, angle, AIM_PIXELS);
      this.#pointer = { clientX: x, clientY: z };
    }
    return this.#stage.pointAt(this.#pointer);
  }

  /** Whether the trigger is down, or was pulled since the last call. */
  takeTrigger(): boolean {
    const pulled = this.#hasFired || this.#isFiring || this.#shootStick.isHeld;
    this.#hasFired = false;
    return pulled;
  }
}
