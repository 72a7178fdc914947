import { copyBytes } from '../wire/writer.ts';
import type { Block, Reusable } from './block.ts';
import type { Viewer } from './viewer.ts';

// A viewer's share of blocks: all of each, less the ranges that are about its own entities.

export function sizeOf(viewer: Viewer, blocks: Reusable<Block>): number {
  let size = 0;
  for (let i = 0; i < blocks.count; i++) {
    const block = blocks.items[i];
    size += block.at;
    for (let s = 0; s < viewer.skippedBlocks.count; s++) {
      if (viewer.skippedBlocks.items[s] === block)
        size -= viewer.skippedRanges.items[s * 2 + 1] - viewer.skippedRanges.items[s * 2];
    }
  }
  return size;
}

export function copyBlocks(viewer: Viewer, blocks: Reusable<Block>, to: Uint8Array, at: number): number {
  for (let i = 0; i < blocks.count; i++) {
    const block = blocks.items[i];
    let from = 0;
    for (let s = 0; s < viewer.skippedBlocks.count; s++) {
      if (viewer.skippedBlocks.items[s] !== block) continue;
      at = copyBytes(block.bytes, from, viewer.skippedRanges.items[s * 2], to, at);
      from = viewer.skippedRanges.items[s * 2 + 1];
    }
    at = copyBytes(block.bytes, from, block.at, to, at);
  }
  return at;
}
