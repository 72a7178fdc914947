import type { Entity } from 'shapewire/client';
import * as THREE from 'three';
import { RoundedBoxGeometry } from 'three/addons/geometries/RoundedBoxGeometry.js';
import type { game } from '../game.ts';
import { BALL_RADIUS, CAR, type Team } from '../pitch.ts';
import type { Ball, Car } from '../shapes.ts';
import { COLOURS, painted } from './paint.ts';

const SHADOW = new THREE.MeshBasicMaterial({
  transparent: true,
  depthWrite: false,
  map: painted(64, 64, (pen) => {
    const fade = pen.createRadialGradient(32, 32, 14, 32, 32, 32);
    fade.addColorStop(0, '#0009');
    fade.addColorStop(1, '#0000');
    pen.fillStyle = fade;
    pen.fillRect(0, 0, 64, 64);
  }),
});

const shadow = (length: number, width: number): THREE.Mesh =>
  new THREE.Mesh(new THREE.PlaneGeometry(length, width).rotateX(-Math.PI / 2), SHADOW);

function part(shape: THREE.BufferGeometry, material: THREE.Material, x: number, y: number, z = 0): THREE.Mesh {
  return new THREE.Mesh(shape.clone(), material).translateX(x).translateY(y).translateZ(z);
}

const rounded = (x: number, y: number, z: number): THREE.BufferGeometry => new RoundedBoxGeometry(x, y, z, 2, 0.15);
const matt = (color: string): THREE.Material => new THREE.MeshLambertMaterial({ color });
const glowing = (color: string): THREE.Material => new THREE.MeshBasicMaterial({ color });

export class CarModel extends THREE.Group {
  private readonly frontWheels: THREE.Mesh[] = [];
  private readonly flame = part(new THREE.ConeGeometry(0.28, 1.6).rotateZ(Math.PI / 2), glowing('#ffd75e'), -2.1, 0.05);
  private readonly marker = part(new THREE.ConeGeometry(0.22, 0.4).rotateZ(Math.PI), glowing('white'), 0, 1.5);

  constructor(scene: THREE.Scene, team: Team) {
    super();
    const paint = new THREE.MeshPhongMaterial({ color: COLOURS[team], shininess: 80 });
    const dark = matt('#161b2e');
    this.add(
      part(rounded(CAR.halfLength * 2, 0.5, CAR.halfWidth * 1.7), paint, 0, 0.02),
      part(rounded(1.25, 0.5, 1.15), dark, -0.05, 0.4),
      part(rounded(0.85, 0.08, 1.1), paint, -0.12, 0.66),
      part(rounded(0.4, 0.08, 1.75), matt('white'), -1.2, 0.62),
      shadow(4, 2.9).translateY(0.03 - CAR.halfHeight),
      this.flame,
      this.marker,
    );
    const tyre = new THREE.CylinderGeometry(0.4, 0.4, 0.36, 16).rotateX(Math.PI / 2);
    const hub = new THREE.CylinderGeometry(0.2, 0.2, 0.38, 12).rotateX(Math.PI / 2);
    const lamp = new THREE.BoxGeometry(0.08, 0.12, 0.3);
    for (const side of [-1, 1]) {
      const [front, rear] = [0.8, -0.8].map((x) =>
        part(tyre, dark, x, 0.4 - CAR.halfHeight, side * 0.76).add(part(hub, matt('#c9d1e6'), 0, 0)),
      );
      this.frontWheels.push(front);
      this.add(
        front,
        rear,
        part(new THREE.BoxGeometry(0.16, 0.4, 0.08), dark, -1.15, 0.4, side * 0.45),
        part(lamp, glowing('#fffbe0'), CAR.halfLength - 0.02, 0.06, side * 0.42),
        part(lamp, glowing('#ff3048'), 0.02 - CAR.halfLength, 0.06, side * 0.42),
      );
    }
    scene.add(this);
  }

  update(car: Entity<typeof game, typeof Car>, isMine: boolean): void {
    this.position.copy(car.position);
    this.quaternion.set(car.rotation.x, car.rotation.y, car.rotation.z, car.rotation.w);
    for (const wheel of this.frontWheels) wheel.rotation.y = car.steer * -0.45;
    this.flame.visible = car.boost;
    this.flame.scale.setScalar(0.85 + Math.random() * 0.3);
    this.marker.visible = isMine;
  }
}

/** White, with a dark patch at each corner of an icosahedron. */
function leather(): THREE.Mesh {
  const shape = new THREE.IcosahedronGeometry(BALL_RADIUS, 4);
  const ball = new THREE.Mesh(shape, new THREE.MeshPhongMaterial({ color: 'white', emissive: '#333' }));
  const patch = new THREE.SphereGeometry(BALL_RADIUS * 1.03, 5, 3, 0, Math.PI * 2, 0, 0.36);
  const corners = new THREE.IcosahedronGeometry().getAttribute('position');
  const [dark, seen] = [matt('#161b2e'), new Set<string>()];
  for (let i = 0; i < corners.count; i++) {
    const corner = new THREE.Vector3().fromBufferAttribute(corners, i);
    const key = corner.toArray().map(Math.sign).join();
    if (seen.has(key)) continue;
    seen.add(key);
    const mesh = new THREE.Mesh(patch, dark);
    mesh.quaternion.setFromUnitVectors(THREE.Object3D.DEFAULT_UP, corner);
    ball.add(mesh);
  }
  return ball;
}

export class BallModel extends THREE.Group {
  private readonly ball = leather();

  constructor(scene: THREE.Scene) {
    super();
    scene.add(this.add(this.ball, shadow(BALL_RADIUS * 2.8, BALL_RADIUS * 2.8).translateY(0.02)));
  }

  update({ position, rotation }: Entity<typeof game, typeof Ball>): void {
    this.position.set(position.x, 0, position.z);
    this.ball.position.y = position.y;
    this.ball.quaternion.set(rotation.x, rotation.y, rotation.z, rotation.w);
  }
}
