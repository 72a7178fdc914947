import { Color, DirectionalLight, HemisphereLight, PerspectiveCamera, Scene, Vector3, WebGLRenderer } from 'three';
import { NIGHT } from './paint.ts';
import { stadium } from './stadium.ts';

/** The scene, and a camera that looks over the player's car at the ball. */
export class Stage {
  readonly scene = new Scene();
  readonly car = new Vector3(-1, 0, 0);
  readonly ball = new Vector3();
  private readonly camera = new PerspectiveCamera(55, 1, 1, 300);
  private readonly renderer: WebGLRenderer;
  private bearing = 0;

  constructor(canvas: HTMLCanvasElement) {
    this.renderer = new WebGLRenderer({ canvas, antialias: true });
    const floodlight = new DirectionalLight('#fff4e0', 2.2);
    floodlight.position.set(-1, 3, 2);
    this.scene.background = new Color(NIGHT);
    this.scene.add(floodlight, new HemisphereLight('#cfe0ff', '#3c6b45', 1.5), stadium());
    addEventListener('resize', () => this.resize());
    this.resize();
  }

  /** Calls `update` before each frame. */
  run(update: (seconds: number) => void): void {
    let last = performance.now();
    this.renderer.setAnimationLoop((now) => {
      const seconds = Math.max(0, now - last) / 1000;
      last = now;
      update(seconds);
      this.follow(seconds);
      this.renderer.render(this.scene, this.camera);
    });
  }

  private follow(seconds: number): void {
    const { car, ball, camera } = this;
    const off = Math.atan2(ball.z - car.z, ball.x - car.x) - this.bearing;
    // A ball close by would swing the camera about.
    const eagerness = Math.min(3, car.distanceTo(ball) / 4);
    this.bearing += Math.atan2(Math.sin(off), Math.cos(off)) * (1 - Math.exp(-eagerness * seconds));
    const [x, z] = [Math.cos(this.bearing), Math.sin(this.bearing)];
    camera.position.set(car.x - x * 11, 7, car.z - z * 11);
    camera.lookAt(car.x + x * 9, 0.5, car.z + z * 9);
  }

  private resize(): void {
    this.renderer.setPixelRatio(Math.min(devicePixelRatio, 2));
    this.renderer.setSize(innerWidth, innerHeight, false);
    this.camera.aspect = innerWidth / innerHeight;
    this.camera.updateProjectionMatrix();
  }
}
