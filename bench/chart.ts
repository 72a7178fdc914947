export interface ChartRow {
  readonly workload: string;
  /** How many times better than the peer, for each of `SERIES`. */
  readonly ratios: readonly number[];
}

const SERIES = [
  { name: 'server time', colour: '#2563eb' },
  { name: 'bytes', colour: '#059669' },
  { name: 'client time', colour: '#d97706' },
];
const LEFT = 80;
const WIDTH = 560;
const TOP = 56;
const BAR = 14;
const GROUP = BAR * SERIES.length + 16;
const MARKS = [1, 2, 5, 10, 20, 50, 100];

/** Bars on a logarithmic scale that starts at parity, as SVG. */
export function chartOf(rows: readonly ChartRow[]): string {
  const lengthOf = (ratio: number): number => Math.round((Math.max(0, Math.log10(ratio)) / 2) * WIDTH);
  const text = (x: number, y: number, content: string, anchor = 'start'): string =>
    `<text x="${x}" y="${y}" text-anchor="${anchor}">${content}</text>`;
  const bottom = TOP + rows.length * GROUP;
  const parts = [
    text(LEFT, 20, 'Times better than @colyseus/schema'),
    ...SERIES.map(
      ({ name, colour }, i) =>
        `<rect x="${LEFT + i * 110}" y="31" width="10" height="10" fill="${colour}"/>${text(LEFT + i * 110 + 15, 40, name)}`,
    ),
    ...MARKS.map(
      (mark) =>
        `<path d="M${LEFT + lengthOf(mark)} ${TOP - 6}V${bottom - 8}" stroke="#d1d5db"/>${text(LEFT + lengthOf(mark), bottom + 8, `${mark}×`, 'middle')}`,
    ),
    ...rows.flatMap(({ workload, ratios }, row) => [
      text(LEFT - 10, TOP + row * GROUP + BAR * 1.75, workload, 'end'),
      ...ratios.map((ratio, i) => {
        const y = TOP + row * GROUP + i * BAR;
        return `<rect x="${LEFT}" y="${y}" width="${lengthOf(ratio)}" height="${BAR - 2}" fill="${SERIES[i].colour}"/>${text(LEFT + lengthOf(ratio) + 5, y + 10, `${ratio.toFixed(1)}×`)}`;
      }),
    ]),
  ];
  const size = `width="${LEFT + WIDTH + 50}" height="${bottom + 20}"`;
  return `<svg xmlns="http://www.w3.org/2000/svg" ${size} font-family="sans-serif" font-size="12" fill="#111827" role="img">
<title>Times better than @colyseus/schema, by workload</title>
<rect ${size} fill="#fff"/>
${parts.join('\n')}
</svg>
`;
}
