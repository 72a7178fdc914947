// The peer: @colyseus/schema 5, set up as well as its documentation allows. 16-bit quantized fields,
// one shared patch when everyone sees everything, otherwise one StateView per viewer, kept by a grid
// that does work only when a unit or a viewer crosses a cell border.
import { Decoder, Encoder, StateView, schema, t } from '@colyseus/schema';

Encoder.BUFFER_SIZE = 64 << 20;

export function schemaSubject({ units, size, radius }) {
  const axis = () => t.quantized({ min: 0, max: size, bits: 16 });
  const Unit = schema(
    { x: axis(), y: axis(), z: axis(), yaw: t.angle({ bits: 8 }), hp: t.uint8(), name: t.string() },
    'Unit',
  );
  const State = schema({ units: radius ? t.map(Unit).view() : t.map(Unit) }, 'State');
  const state = new State();
  const encoder = new Encoder(state);
  const mirror = new State();
  const decoder = new Decoder(mirror);
  const bySlot = new Array(units);
  const keys = new Array(units);
  const viewers = [];
  const joining = [];
  const inbox = [];
  let nextKey = 0;

  const REACH = 2; // cells each way
  const cellSize = radius / REACH;
  const side = radius ? Math.ceil(size / cellSize) + 1 : 0;
  const cells = Array.from({ length: side * side }, () => ({ units: new Set(), views: new Set() }));
  const cellOf = new Int32Array(units);
  const cellAt = (x, z) => Math.floor(x / cellSize) * side + Math.floor(z / cellSize);

  function around(centre) {
    const found = new Set();
    const cx = Math.floor(centre / side);
    const cz = centre % side;
    for (let i = Math.max(0, cx - REACH); i <= Math.min(side - 1, cx + REACH); i++) {
      for (let j = Math.max(0, cz - REACH); j <= Math.min(side - 1, cz + REACH); j++) found.add(cells[i * side + j]);
    }
    return found;
  }

  function refocus(viewer) {
    if (viewer.centre === cellOf[viewer.slot]) return;
    viewer.centre = cellOf[viewer.slot];
    const next = around(viewer.centre);
    for (const cell of viewer.cells) {
      if (next.has(cell)) continue;
      cell.views.delete(viewer.view);
      for (const unit of cell.units) viewer.view.remove(unit);
    }
    for (const cell of next) {
      if (viewer.cells.has(cell)) continue;
      cell.views.add(viewer.view);
      for (const unit of cell.units) viewer.view.add(unit);
    }
    viewer.cells = next;
  }

  function send(viewer, packet) {
    if (viewer.index === 0) inbox.push(packet.slice());
    return packet.length;
  }

  return {
    spawn(slot, x, y, z, yaw, name) {
      const unit = (bySlot[slot] = new Unit({ x, y, z, yaw, hp: 100, name }));
      state.units.set((keys[slot] = (nextKey++).toString(36)), unit);
      if (!radius) return;
      const cell = cells[(cellOf[slot] = cellAt(x, z))];
      cell.units.add(unit);
      for (const view of cell.views) view.add(unit);
    },
    despawn(slot) {
      if (radius) cells[cellOf[slot]].units.delete(bySlot[slot]);
      state.units.delete(keys[slot]);
    },
    move(slot, x, y, z, yaw) {
      const unit = bySlot[slot];
      unit.x = x;
      unit.y = y;
      unit.z = z;
      unit.yaw = yaw;
      if (!radius) return;
      const at = cellAt(x, z);
      if (at === cellOf[slot]) return;
      const from = cells[cellOf[slot]];
      const to = cells[(cellOf[slot] = at)];
      from.units.delete(unit);
      to.units.add(unit);
      for (const view of from.views) if (!to.views.has(view)) view.remove(unit);
      for (const view of to.views) if (!from.views.has(view)) view.add(unit);
    },
    damage(slot, hp) {
      bySlot[slot].hp = hp;
    },
    join(index, slot) {
      joining.push({ index, slot, view: radius ? new StateView() : undefined, cells: new Set(), centre: -1 });
    },
    flush() {
      let bytes = 0;
      if (joining.length > 0) {
        const it = { offset: 0 };
        const everything = encoder.encodeAll(it);
        for (const viewer of joining) {
          if (radius) refocus(viewer);
          bytes += send(viewer, radius ? encoder.encodeAllView(viewer.view, it.offset, { ...it }) : everything);
          if (radius) viewer.view.changes.clear();
        }
        viewers.push(...joining.splice(0));
        return bytes;
      }
      if (radius) viewers.forEach(refocus);
      const it = { offset: 0 };
      const patch = encoder.encode(it);
      const shared = it.offset;
      for (const viewer of viewers) bytes += send(viewer, radius ? encoder.encodeView(viewer.view, shared, it) : patch);
      encoder.discardChanges();
      return bytes;
    },
    deliver() {
      for (const packet of inbox.splice(0)) decoder.decode(packet);
    },
    read(slot) {
      const unit = mirror.units?.get(keys[slot]);
      return unit && { x: unit.x, y: unit.y, z: unit.z, yaw: unit.yaw, hp: unit.hp, name: unit.name };
    },
  };
}
