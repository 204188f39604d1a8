"""Compiled indexing, slicing and loops give what Python gives for the same function."""

import itertools

import numba
import numpy as np
import pytest

from fastroc._kernels import jit, machine_code

ENDS = [-(2**63), -8, -7, -6, -1, 0, 1, 6, 7, 8, 2**63 - 1]
COLUMNS = {
    "contiguous": np.arange(1, 8),
    "strided": np.arange(1, 15)[::2],
    "reversed": np.arange(1, 8)[::-1],
    "empty": np.arange(0),
}


def compiled(function, *example):
    """For the example's types. It is neither stored nor listed among the kernels."""
    made = jit.inner(function)
    module = made.lower(tuple(map(numba.typeof, example)))
    return made.load(machine_code.emit(module, machine_code.host_instruction_set()))


@jit.inner
def _digits(values):
    total = len(values)
    for row in range(len(values)):
        total = 16 * total + values[row]
    return total


@pytest.mark.parametrize("name", COLUMNS)
def test_slices(name):
    def cut(values, start, stop):
        return (
            _digits(values[start:stop]),
            _digits(values[start:]),
            _digits(values[:stop]),
            _digits(values[1:-1][start:stop]),
            _digits(values[:0]),
            _digits(values[2:100]),
        )

    values = COLUMNS[name]
    own, digits = compiled(cut, values, 0, 0), _digits.__wrapped__
    for start, stop in itertools.product(ENDS, repeat=2):
        parts = values[start:stop], values[start:], values[:stop], values[1:-1][start:stop]
        assert own(values, start, stop) == tuple(map(digits, (*parts, values[:0], values[2:100])))


def test_ranges():
    def visit(start, stop, step):
        stepped = whole = nested = unsigned = 0
        for value in range(start, stop, step):
            stepped = 32 * stepped + value + 10
        for value in range(stop):
            whole = 32 * whole + value + 10
        for outer in range(start, stop):
            for value in range(outer, start, -2):
                nested += value * outer
        for row in range(np.uint64(start + 5), np.uint64(stop + 5)):
            unsigned = 32 * unsigned + np.int64(row) + 1
        return stepped, whole, nested, unsigned

    own = compiled(visit, 0, 0, 0)
    for given in itertools.product(range(-5, 6), range(-5, 6), (-7, -2, -1, 1, 2, 7)):
        assert own(*given) == visit(*given)


def test_a_narrow_range_ends_beside_its_greatest_value():
    def turns(start, stop, step):
        count = 0
        for _ in range(np.int32(start), np.int32(stop), np.int32(step)):
            count += 1
        return count

    assert compiled(turns, 0, 0, 0)(2**31 - 10, 2**31 - 1, 4) == 3


@pytest.mark.parametrize("dtype", [np.bool_, np.uint8, np.int32, np.float32])
@pytest.mark.parametrize("view", [np.s_[:], np.s_[::-1, ::2]], ids=["contiguous", "strided"])
def test_items_are_read_and_written(rng, dtype, view):
    def rotate(table, row, column):
        line = table[row]
        table[row, column], line[-1], table[np.uint8(1), np.int8(-2)] = (
            line[-1],
            table[np.uint8(1), np.int8(-2)],
            table[row, column],
        )
        return line[column]

    first = rng.integers(0, 2 if dtype is np.bool_ else 200, (3, 8)).astype(dtype)
    ours, theirs = first.copy(), first.copy()
    own = compiled(rotate, ours[view], 0, 0)
    for cell in itertools.product(range(-3, 3), range(-4, 4)):
        assert own(ours[view], *cell) == rotate(theirs[view], *cell)
        np.testing.assert_array_equal(ours, theirs)


def test_variables_that_only_some_paths_assign():
    def walk(count, flag):
        low, high, total = 0, 1, 0
        if flag:
            extra = count * 3
        for step in range(count):
            if step % 2 == 0:
                kept = high
            total += kept
            low, high = high, low + high
            if flag and step % 3 == 0:
                total += extra
        return low, high, total

    own = compiled(walk, 0, True)
    for given in itertools.product(range(8), (False, True)):
        assert own(*given) == walk(*given)


@pytest.mark.parametrize("index", [7, -8])
def test_bounds_are_checked_on_request(monkeypatch, index):
    monkeypatch.setattr(numba.config, "BOUNDSCHECK", 1)
    own = compiled(lambda values, index: values[index], COLUMNS["contiguous"], 0)
    assert own(COLUMNS["contiguous"], -7) == 1
    with pytest.raises(IndexError):
        own(COLUMNS["contiguous"], index)
