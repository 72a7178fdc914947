/** @jsxImportSource preact */
import type { ComponentChildren, VNode } from 'preact';

export function TopBar({ children, banner }: { children?: ComponentChildren; banner?: ComponentChildren }): VNode {
  return (
    <div id="top">
      <header class="bar">
        <h1>
          <img src="page/icon.svg" alt="" width="22" height="22" />
          Shapewire <span class="faint">inspector</span>
        </h1>
        {children}
      </header>
      {banner}
    </div>
  );
}
