import { ANY_REST, ANY_SEGMENT } from './destination.ts';

interface TreeNode<T> {
  children?: Map<string, TreeNode<T>>;
  value?: T | undefined;
}

/** The reverse of the wildcard trie: one value for each name, found by a pattern. */
export class NameTree<T> {
  readonly #root: TreeNode<T> = {};

  get(name: readonly string[]): T | undefined {
    let node: TreeNode<T> | undefined = this.#root;
    for (const segment of name) node = node?.children?.get(segment);
    return node?.value;
  }

  set(name: readonly string[], value: T): void {
    let node = this.#root;
    for (const segment of name) {
      node.children ??= new Map();
      const child = node.children.get(segment) ?? {};
      node.children.set(segment, child);
      node = child;
    }
    node.value = value;
  }

  delete(name: readonly string[]): void {
    deleteBelow(this.#root, name, 0);
  }

  /** Yields for every node that it visits, so that the caller can stop a long search. The tree may change meanwhile. */
  *search(pattern: readonly string[]): Generator<T | undefined> {
    const stack = [{ nodes: [this.#root].values() as Iterator<TreeNode<T>>, depth: 0 }];
    for (let top = stack.at(-1); top !== undefined; top = stack.at(-1)) {
      const { done, value: node } = top.nodes.next() as IteratorResult<TreeNode<T>, TreeNode<T>>;
      if (done) {
        stack.pop();
        continue;
      }
      const segment = pattern[top.depth];
      yield segment === undefined || segment === ANY_REST ? node.value : undefined;
      if (segment === undefined || node.children === undefined) continue;
      if (segment === ANY_REST || segment === ANY_SEGMENT) {
        stack.push({ nodes: node.children.values(), depth: top.depth + (segment === ANY_REST ? 0 : 1) });
      } else {
        const child = node.children.get(segment);
        if (child !== undefined) stack.push({ nodes: [child].values(), depth: top.depth + 1 });
      }
    }
  }
}

function deleteBelow<T>(node: TreeNode<T>, name: readonly string[], depth: number): void {
  const segment = name[depth];
  if (segment === undefined) {
    node.value = undefined;
    return;
  }
  const child = node.children?.get(segment);
  if (child === undefined) return;
  deleteBelow(child, name, depth + 1);
  if (child.value === undefined && !child.children?.size) node.children?.delete(segment);
}
