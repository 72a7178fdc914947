export interface Workload {
  units: number;
  viewers: number;
  size: number;
  radius: number;
  moving: number;
  turn: number;
  churn: number;
  error: number;
  hurt?: number;
  curve?: number;
  crowd?: number;
}

export interface Subject {
  spawn(slot: number, x: number, y: number, z: number, yaw: number, name: string): void;
  despawn(slot: number): void;
  move(slot: number, x: number, y: number, z: number, yaw: number): void;
  damage(slot: number, hp: number): void;
  join(viewer: number, slot: number): void;
  flush(): number;
  deliver(): void;
  read(slot: number): { x: number; y: number; z: number; yaw: number; hp: number; name: string } | undefined;
}

export const WORKLOADS: Record<string, Workload>;
export const TICK_RATE: number;
export function seeded(seed: number): () => number;
export function scriptFor(
  subject: Subject,
  workload: Workload,
  seed?: number,
): { populate(): void; plan(): void; play(): number; verify(): void };
