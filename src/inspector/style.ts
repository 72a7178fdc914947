const KINDS = [
  '#f6c453',
  '#c792ea',
  '#ff8f6b',
  '#4fd6be',
  '#82aaff',
  '#f78fc4',
  '#a5d76e',
  '#7fdbff',
  '#d4a373',
  '#b8c0d0',
];

export const STYLE = `
:root {
  color-scheme: dark;
  --page: #0d1117; --panel: #151b24; --raised: #1d2532; --rule: #242d3b;
  --ink: #e2e8f2; --faint: #8793a6; --accent: #5eb1ff; --bad: #ff7b7b;
  --mono: ui-monospace, Menlo, Consolas, monospace;
  ${KINDS.map((value, i) => `--kind${i}: ${value};`).join(' ')}
}
${KINDS.map((_, i) => `.kind${i} { --kind: var(--kind${i}); }`).join('\n')}
* { box-sizing: border-box; }
[hidden] { display: none !important; }
body { margin: 0; background: var(--page); color: var(--ink); font: 13px/1.45 system-ui, sans-serif; font-variant-numeric: tabular-nums; }
h1, h2 { margin: 0; font-size: 13px; font-weight: 600; white-space: nowrap; }
h1 { display: flex; align-items: center; gap: 8px; font-size: 16px; }
h1 span { font-weight: 400; }
small { display: block; color: var(--faint); font-size: 11px; font-weight: 400; }
.faint, .empty { color: var(--faint); }
.bad, .alarm b { color: var(--bad); }
.empty { padding: 28px; text-align: center; }

button, select, input { max-width: 100%; padding: 4px 9px; border: 1px solid var(--rule); border-radius: 6px; background: var(--raised); color: inherit; font: inherit; }
button, select, label, #map, tr[data-entity], tr[data-player] { cursor: pointer; }
button:disabled { opacity: 0.35; cursor: default; }
:focus-visible { outline: 2px solid var(--accent); }
button.link { padding: 0; border: 0; background: none; color: var(--accent); overflow: hidden; text-overflow: ellipsis; vertical-align: bottom; }
button.id { max-width: none; color: var(--faint); font: 12px/19px var(--mono); }

header, footer, nav, #controls, #filters, #codes, label { display: flex; flex-wrap: wrap; align-items: center; gap: 6px 8px; }
header { justify-content: space-between; }
#top { position: sticky; top: 0; z-index: 2; min-height: 52px; padding: 8px 16px; border-bottom: 1px solid var(--rule); background: var(--page); }
#controls { max-width: 100%; gap: 14px; }
#filters { flex: 1; margin-left: 8px; }
#filters select { max-width: 180px; }
.notice { width: min(420px, 92vw); margin: 18vh auto; padding: 28px; border: 1px solid var(--rule); border-radius: 10px; background: var(--panel); text-align: center; }
.notice h2 { font-size: 16px; white-space: normal; }

main, .column { display: flex; flex-direction: column; gap: 12px; }
main { max-width: 1680px; margin: auto; padding: 16px; }
.row { display: flex; flex-wrap: wrap; gap: 12px; }
.row > * { flex: 1 1 460px; min-width: 0; }
section, .tile { border: 1px solid var(--rule); border-radius: 10px; background: var(--panel); overflow: hidden; }
section { display: flex; flex-direction: column; }
section > header { min-height: 46px; padding: 8px 14px; }
.grows { flex: 1; }

#tiles { display: grid; grid-template-columns: repeat(auto-fit, minmax(160px, 1fr)); gap: 12px; }
.tile { padding: 10px 14px; }
.tile span { color: var(--faint); }
.tile b { display: block; font-size: 21px; font-weight: 600; }

#map-box { position: relative; flex: 1; min-height: 440px; background: #10151d; }
#map { position: absolute; width: 100%; height: 100%; }
#legend { gap: 4px 14px; padding: 10px 14px; }
#legend .faint { margin-left: auto; }
#plot { width: calc(100% - 28px); height: 140px; margin: 0 14px 10px; }
.archetype::before { content: ''; display: inline-block; width: 8px; height: 8px; margin-right: 6px; border-radius: 50%; background: var(--kind); }
.chip { max-width: 240px; padding: 1px 9px; border-radius: 10px; background: var(--raised); overflow-wrap: anywhere; }
.chip b { margin-left: 6px; color: var(--bad); }

.scrolls { overflow: auto; }
.short { max-height: 380px; }
table { width: 100%; border-collapse: collapse; }
th, td { padding: 5px 8px; text-align: left; white-space: nowrap; vertical-align: top; }
:is(th, td):first-child { padding-left: 14px; }
:is(th, td):last-child { padding-right: 14px; }
th { position: sticky; top: 0; background: var(--panel); color: var(--faint); font-size: 12px; font-weight: 500; }
td { border-top: 1px solid var(--rule); }
#players td { vertical-align: middle; }
tr[data-entity]:hover, tr[data-player]:hover { background: var(--raised); }
tr.chosen { background: #5eb1ff1f; box-shadow: inset 2px 0 var(--accent); }
.number { text-align: right; }
.wide { width: 100%; }
.text { max-width: 230px; overflow: hidden; text-overflow: ellipsis; }
.values { min-width: 280px; font: 12px/19px var(--mono); white-space: normal; overflow-wrap: anywhere; }
.values span { display: inline-block; margin-right: 14px; }
.values i { color: var(--faint); font-style: normal; }
.part td { padding-block: 0 4px; border: 0; color: var(--faint); }
.part td:first-child { padding-left: 28px; }
progress { width: 100%; height: 8px; vertical-align: middle; border: 0; background: none; appearance: none; }
.part progress { height: 4px; opacity: 0.6; }
progress::-webkit-progress-bar { background: none; }
progress::-webkit-progress-value { border-radius: 4px; background: var(--kind); }
progress::-moz-progress-bar { border-radius: 4px; background: var(--kind); }

#detail { flex: 0 1 380px; align-self: start; }
dl { display: grid; grid-template-columns: 96px minmax(0, 1fr); gap: 6px 10px; margin: 0; padding: 12px 14px; border-top: 1px solid var(--rule); }
dt { color: var(--faint); overflow-wrap: anywhere; }
dd { max-height: 220px; margin: 0; overflow: auto; overflow-wrap: anywhere; }
dd .link { margin-right: 10px; text-align: left; }
code { font: 12px var(--mono); }
`;
