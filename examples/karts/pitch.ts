/** The pitch lies along x, with y up. Blue defends the goal at -x. Lengths are in metres. */
export const HALF_LENGTH = 30;
export const HALF_WIDTH = 20;
/** Each corner is cut off this far along both walls, so that the ball rolls out of it. */
export const CORNER = 6;
export const GOAL = { halfWidth: 8, height: 5, depth: 5 };
export const BALL_RADIUS = 1.2;
export const CAR = { halfLength: 1.3, halfHeight: 0.45, halfWidth: 0.85 };

export const TEAMS = ['blue', 'orange'] as const;
export type Team = (typeof TEAMS)[number];

/** The way along x in which a team shoots. */
export const forwardOf = (team: Team): number => (team === 'blue' ? 1 : -1);

/** The wall round one half, from the halfway line through the back of the goal and round again, as [x, z]. */
const HALF = [
  [HALF_LENGTH - CORNER, -HALF_WIDTH],
  [HALF_LENGTH, CORNER - HALF_WIDTH],
  [HALF_LENGTH, -GOAL.halfWidth],
  [HALF_LENGTH + GOAL.depth, -GOAL.halfWidth],
  [HALF_LENGTH + GOAL.depth, GOAL.halfWidth],
  [HALF_LENGTH, GOAL.halfWidth],
  [HALF_LENGTH, HALF_WIDTH - CORNER],
  [HALF_LENGTH - CORNER, HALF_WIDTH],
];
export const OUTLINE = [...HALF, ...HALF.map(([x, z]) => [-x, -z])];

/** Each straight piece of wall: its middle, its length, and its turn about y. The pitch is on its local +z side. */
export const WALLS = OUTLINE.map(([fromX, fromZ], i) => {
  const [toX, toZ] = OUTLINE[(i + 1) % OUTLINE.length];
  const x = (fromX + toX) / 2;
  return {
    x,
    z: (fromZ + toZ) / 2,
    length: Math.hypot(toX - fromX, toZ - fromZ),
    yaw: Math.atan2(fromZ - toZ, toX - fromX),
    isNet: Math.abs(x) > HALF_LENGTH,
  };
});
