"""Random sequences of structural edits keep trees true, and untouched nodes and comments as they were."""

from random import Random

import pytest

from support.invariants import assert_facts_match_fresh_ones, assert_trees_match_a_fresh_parse
from support.random_edits import apply_random_edit

WITH_SEMICOLONS = """// Copyright.

import { a, b } from "./other";

/** Doc. */
export function f<T>(x: T, y = 1 /* one */): T | null | 0 {
  const z = [x, y, `
    kept`]; // trailing

  // section

  if (y) return x;
  else for (const k of z) a(k, b);
  switch (y) {
    case 1:
      b();
    default:
  }
  return null;
}

export class C {
  // field
  v = { m: 1, n() {} };
  static w(): void {}
}
interface I { p: 1; q: 2 }
type U =
  // left
  | "l"
  | "r" // right
  | (1 & 2);
"""
WITHOUT = """\ufeffexport const a = (...rest: unknown[]) => rest
export const b = () => ({
\t// first
\tone: 1, // one
\ttwo: a(1 + 2 * 3, x => x)
})
let [c, d] = [1, 2]
;[c, d] = [d, c] // swap
type T = {
\te: 1
\tf(): 2
}
const g = <div id="g">
\t<b>{c}</b>
\t<i />
</div>""".replace("\n", "\r\n")


@pytest.mark.parametrize("seed", range(2))
def test_random_edits(project, seed):
    files = {"main.ts": WITH_SEMICOLONS, "other.tsx": WITHOUT}
    opened, random, applied = project(files), Random(seed), 0
    for step in range(60):
        _, result = apply_random_edit(opened, random, list(files), checked=step % 6 == 0)
        applied += result["status"] == "applied"
        assert_trees_match_a_fresh_parse(opened.view)
    assert 25 < applied < 60
    assert_facts_match_fresh_ones(opened.view)
