"""The compiled loops behind the equations. They find the ratings, and `paper.formulas` adds them.

Two habits recur, both for speed:

- An index is cast to an unsigned type, which spares numba's check for a negative one.
- `found[size] = x` and then `size += test` appends x only if the test holds, without a branch
  that the processor would often guess wrong. `found` then needs one spare entry.

A function that only kernels call is a `kernel_part`. Inside both, keep to plain loops: a sum along
an axis, or an array assigned to a slice, takes numba a second or more to compile.

No kernel checks its bounds.
"""
