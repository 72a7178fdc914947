import { BufferGeometry, Points, PointsMaterial, type Scene, Vector3, type Vector3Like } from 'three';
import type { Team } from '../pitch.ts';
import { COLOURS } from './paint.ts';

const SECONDS = 2;

/** A cloud that bursts from a goal, and fades as it spreads. */
export class Confetti {
  private readonly cloud: Points<BufferGeometry, PointsMaterial>;
  private age = SECONDS;

  constructor(scene: Scene) {
    const flakes = Array.from({ length: 500 }, () => new Vector3().randomDirection().multiplyScalar(Math.random()));
    const material = new PointsMaterial({ size: 0.7, transparent: true, depthWrite: false });
    this.cloud = new Points(new BufferGeometry().setFromPoints(flakes), material);
    scene.add(this.cloud);
  }

  burst(team: Team, at: Vector3Like): void {
    this.cloud.position.copy(at);
    this.cloud.material.color.set(COLOURS[team]);
    this.age = 0;
  }

  update(seconds: number): void {
    const { cloud } = this;
    this.age += seconds;
    cloud.visible = this.age < SECONDS;
    cloud.scale.setScalar(20 * (1 - Math.exp(-3 * this.age)));
    cloud.material.opacity = 1 - (this.age / SECONDS) ** 2;
  }
}
