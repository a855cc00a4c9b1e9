"""The compiled loops behind the equations. They find the ratings, and `paper.formulas` adds them.

Two habits recur, both for speed:

- An index is cast to an unsigned type, which spares numba's check for a negative one.
- `found[size] = x` and then `size += test` appends x only if the test holds, without a branch
  that the processor would often guess wrong. `found` then needs one spare entry.

No kernel checks its bounds.
"""
