import type { Handle, Row } from './row.ts';

/** Hears that a row's `parent` or `children` reads otherwise. */
export type FamilyChange = (row: Row, name: 'parent' | 'children') => void;

/** Which entity contains which. Parents are kept as net ids, since a child may arrive before its parent. */
export class Families {
  private readonly parents = new Map<Row, number>();
  private readonly children = new Map<number, Set<Row>>();
  private readonly entityOf: (netId: number) => Handle | null;

  constructor(entityOf: Families['entityOf']) {
    this.entityOf = entityOf;
  }

  get isEmpty(): boolean {
    return this.parents.size === 0;
  }

  /** 0 for none. */
  parentIdOf(row: Row): number {
    return this.parents.get(row) ?? 0;
  }

  childrenOf(row: Row): Row[] {
    return [...(this.children.get(row.handle.netId) ?? [])];
  }

  link(row: Row, parentId: number, changed: FamilyChange): void {
    const { parents, children } = this;
    const formerId = this.parentIdOf(row);
    if (formerId === parentId) return;
    const siblings = children.get(formerId);
    if (siblings?.delete(row) && siblings.size === 0) children.delete(formerId);
    if (parentId === 0) {
      parents.delete(row);
    } else {
      parents.set(row, parentId);
      children.set(parentId, (children.get(parentId) ?? new Set<Row>()).add(row));
    }
    for (const parent of [formerId, parentId].map(this.entityOf)) {
      if (!parent) continue;
      changed(row, 'parent');
      changed(parent.$row, 'children');
    }
  }
}
