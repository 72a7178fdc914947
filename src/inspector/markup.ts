// Kept as text in a module, so that compiling the package is all that it takes to ship the page.

export const ICON = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24" fill="#5eb1ff">
  <circle cx="12" cy="12" r="10" fill="none" stroke="#5eb1ff" stroke-width="2"/>
  <circle cx="12" cy="12" r="3"/><circle cx="17" cy="8.5" r="1.5"/><circle cx="7.5" cy="16" r="1.5"/>
</svg>`;

const pager = (of: string, label: string): string => `<nav aria-label="Pages of ${of}">
  <span id="${label}" class="faint"></span>
  <button id="${of}-back" aria-label="Previous ${of}">‹</button>
  <button id="${of}-on" aria-label="Next ${of}">›</button>
</nav>`;

export const MARKUP = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Shapewire inspector</title>
<link rel="icon" href="page/icon.svg">
<link rel="stylesheet" href="page/style.css">
<script type="module" src="page/main.js"></script>

<header id="top">
  <h1><img src="page/icon.svg" alt="" width="22" height="22"> Shapewire <span class="faint">inspector</span></h1>
  <span id="problem" class="bad" role="status"></span>
  <div id="controls" hidden>
    <select id="rooms" aria-label="Room"></select>
    <label><input id="live" type="checkbox" checked> Live</label>
  </div>
</header>

<form id="gate" class="notice" hidden>
  <h2>The inspector needs its token</h2>
  <p class="faint">Open the link that has it, or paste it here.</p>
  <input id="token" type="password" autocomplete="off" aria-label="Token" required>
  <button>Open</button>
</form>

<div id="vacant" class="notice" hidden>
  <h2>No room is running in this process</h2>
  <p class="faint">One will appear here when a player joins.</p>
</div>

<main id="room" hidden>
  <div id="tiles"></div>

  <div class="row">
    <section id="map-panel">
      <header><h2>Map</h2><span id="map-note" class="faint"></span></header>
      <div id="map-box"><canvas id="map" role="img" aria-label="Entities and the views of players"></canvas></div>
      <footer id="legend"></footer>
    </section>
    <div class="column">
      <section>
        <header><h2>Tick time</h2><span id="tick-summary" class="faint"></span></header>
        <canvas id="plot" role="img" aria-label="The length of each recent tick"></canvas>
      </section>
      <section class="grows">
        <header><h2>Who sees what</h2>${pager('players', 'players-range')}</header>
        <div class="scrolls"><table><thead><tr id="players-head"></tr></thead><tbody id="players"></tbody></table></div>
      </section>
    </div>
  </div>

  <div class="row">
    <section>
      <header>
        <h2>Entities</h2>
        <form id="filters">
          <select id="archetype" aria-label="Archetype"></select>
          <select id="scope" aria-label="Scope"></select>
          <select id="only" aria-label="Owner or viewer"></select>
          <input id="text" type="search" maxlength="200" placeholder="Text, field=value or #id" aria-label="Search">
        </form>
        ${pager('entities', 'entities-page')}
      </header>
      <div class="scrolls"><table>
        <thead><tr><th>Id<th>Archetype<th>Owner<th>Scope<th>Shown to<th class="wide">Values</thead>
        <tbody id="entities"></tbody>
      </table></div>
    </section>
    <section id="detail" hidden>
      <header><h2 id="detail-title"></h2><button id="detail-close" aria-label="Close">×</button></header>
      <div id="detail-body"></div>
    </section>
  </div>

  <div class="row">
    <section>
      <header><h2>Bytes by archetype and field</h2><span class="faint">encoded once, whoever is sent them</span></header>
      <div class="scrolls short"><table>
        <thead><tr><th>Name<th><th class="number">Now<th class="number">In all</thead>
        <tbody id="traffic"></tbody>
      </table></div>
    </section>
    <section>
      <header><h2>Recent refusals</h2><div id="codes"></div></header>
      <div class="scrolls short"><table>
        <thead><tr><th class="number">Tick<th>Player<th>Code<th class="wide">Subject</thead>
        <tbody id="refusals"></tbody>
      </table></div>
    </section>
  </div>
</main>
</html>
`;
