import type { Quaternion, Vector3 } from 'shapewire';

/** A turn about y, which is anticlockwise from above. At 0 a car faces +x. */
export const rotationOf = (yaw: number): Quaternion => ({ x: 0, y: Math.sin(yaw / 2), z: 0, w: Math.cos(yaw / 2) });

/** The way that an upright car faces. */
export const noseOf = ({ y, w }: Readonly<Quaternion>): Vector3 => ({ x: w * w - y * y, y: 0, z: -2 * w * y });

export const clamp = (value: number, most: number): number => Math.max(-most, Math.min(most, value));
