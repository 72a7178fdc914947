import * as THREE from 'three';
import { forwardOf, GOAL, HALF_LENGTH, HALF_WIDTH, OUTLINE, TEAMS, WALLS } from '../pitch.ts';
import { COLOURS, painted } from './paint.ts';

const LENGTH = (HALF_LENGTH + GOAL.depth) * 2;
const WIDTH = HALF_WIDTH * 2;
const PIXELS_A_METRE = 24;

function box(width: number, height: number, depth: number, material: THREE.Material): THREE.Mesh {
  return new THREE.Mesh(new THREE.BoxGeometry(width, height, depth), material);
}

function grass(): THREE.Mesh {
  const map = painted(LENGTH * PIXELS_A_METRE, WIDTH * PIXELS_A_METRE, (pen) => {
    pen.scale(PIXELS_A_METRE, PIXELS_A_METRE);
    pen.translate(LENGTH / 2, WIDTH / 2);
    const outline = new Path2D(`M${OUTLINE.join('L')}Z`);
    pen.clip(outline);
    for (let x = -LENGTH / 2; x < LENGTH / 2; x += 5) {
      pen.fillStyle = x % 2 ? '#2f9147' : '#38a152';
      pen.fillRect(x, -HALF_WIDTH, 5.1, WIDTH);
    }
    pen.strokeStyle = '#ffffffd0';
    pen.lineWidth = 0.25;
    pen.stroke(new Path2D(`M0 ${-HALF_WIDTH}v${WIDTH}M6 0A6 6 0 0 0 -6 0A6 6 0 0 0 6 0`));
    for (const team of TEAMS) {
      const forward = forwardOf(team);
      pen.fillStyle = COLOURS[team];
      pen.fillRect(-forward * HALF_LENGTH, -GOAL.halfWidth, -forward * GOAL.depth, GOAL.halfWidth * 2);
      pen.strokeRect(-forward * HALF_LENGTH, -12, forward * 9, 24);
    }
  });
  const shape = new THREE.PlaneGeometry(LENGTH, WIDTH).rotateX(-Math.PI / 2);
  return new THREE.Mesh(shape, new THREE.MeshBasicMaterial({ map, alphaTest: 0.5 }));
}

function net(width: number, height: number, color: string): THREE.Mesh {
  const map = painted(32, 32, (pen) => {
    pen.fillStyle = '#ffffff20';
    pen.fillRect(0, 0, 32, 32);
    pen.strokeStyle = 'white';
    pen.lineWidth = 3;
    pen.strokeRect(0, 0, 32, 32);
  });
  map.wrapS = map.wrapT = THREE.RepeatWrapping;
  map.repeat.set(width, height);
  const material = new THREE.MeshBasicMaterial({ map, color, transparent: true, depthWrite: false });
  return new THREE.Mesh(new THREE.PlaneGeometry(width, height).translate(0, height / 2, 0), material);
}

/** Walls have only a rail and an inside, so they never hide the game from a camera behind them. */
function wall({ x, z, length, yaw, isNet }: (typeof WALLS)[number]): THREE.Object3D {
  const color = x === 0 ? 'white' : COLOURS[x < 0 ? 'blue' : 'orange'];
  const group = new THREE.Group().translateX(x).translateZ(z).rotateY(yaw);
  if (isNet) return group.add(net(length, GOAL.height, color));
  const strip = (height: number, y: number, paint: THREE.MeshBasicMaterialParameters): THREE.Mesh =>
    new THREE.Mesh(new THREE.PlaneGeometry(length, height), new THREE.MeshBasicMaterial(paint)).translateY(y);
  return group.add(
    strip(1.3, 0.65, { color: '#18224d' }),
    strip(0.25, 1.425, { color, side: THREE.DoubleSide }),
    strip(3.45, 3.275, { color, transparent: true, opacity: 0.07, depthWrite: false }),
  );
}

function goalFrame(x: number, color: string): THREE.Object3D {
  const material = new THREE.MeshLambertMaterial({ color, emissive: color, emissiveIntensity: 0.6 });
  const posts = [-1, 1].map((side) =>
    box(0.4, GOAL.height, 0.4, material)
      .translateY(GOAL.height / 2)
      .translateZ(side * (GOAL.halfWidth + 0.2)),
  );
  const bar = box(0.4, 0.4, GOAL.halfWidth * 2 + 0.8, material).translateY(GOAL.height + 0.2);
  return new THREE.Group().add(...posts, bar).translateX(x);
}

/** The floor between the pitch and the stands. */
function apron(): THREE.Mesh {
  const map = painted(32, 32, (pen) => {
    pen.fillStyle = '#1b2758';
    pen.fillRect(0, 0, 32, 32);
    pen.strokeStyle = '#27366f';
    pen.strokeRect(0, 0, 32, 32);
  });
  map.wrapS = map.wrapT = THREE.RepeatWrapping;
  map.repeat.set(36, 28);
  const floor = new THREE.PlaneGeometry(90, 70).rotateX(-Math.PI / 2).translate(0, -0.05, 0);
  return new THREE.Mesh(floor, new THREE.MeshBasicMaterial({ map }));
}

/** A bowl of spectators, far enough out for the camera to stay inside it. */
function stands(): THREE.Mesh {
  const shirts = [COLOURS.blue, COLOURS.orange, '#dfe6ff', '#46528f'];
  const map = painted(512, 256, (pen) => {
    pen.fillStyle = '#141c42';
    pen.fillRect(0, 0, 512, 256);
    for (let y = 12; y < 240; y += 16) {
      for (let x = 28; x < 512; x += 12) {
        pen.globalAlpha = (0.25 + Math.random() * 0.6) * (0.35 + y / 370);
        pen.fillStyle = shirts[Math.floor(Math.random() * shirts.length)];
        pen.fill(new Path2D(`M${x - 4} ${y + 9}v-4a4 4 0 0 1 8 0v4ZM${x} ${y - 4}a2.5 2.5 0 1 0 .1 0Z`));
      }
    }
  });
  map.wrapS = THREE.RepeatWrapping;
  map.repeat.x = 12;
  const bowl = new THREE.CylinderGeometry(60, 45, 15, 48, 1, true).translate(0, 7.5, 0).scale(1, 1, 0.72);
  return new THREE.Mesh(bowl, new THREE.MeshBasicMaterial({ map, side: THREE.BackSide }));
}

export function stadium(): THREE.Group {
  const goals = TEAMS.map((team) => goalFrame(-forwardOf(team) * HALF_LENGTH, COLOURS[team]));
  return new THREE.Group().add(grass(), apron(), stands(), ...WALLS.map(wall), ...goals);
}
