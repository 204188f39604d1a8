"""The quick reading of Python lists gives what NumPy gives, or leaves the list to NumPy."""

import numpy as np
import pytest

from fastroc._inputs.arrays import as_array
from fastroc._inputs.lists import plain_numbers


@pytest.mark.parametrize("shape", [(1,), (4096,), (9000,), (1, 1), (3000, 3), (2, 5000)])
@pytest.mark.parametrize("dtype", ["f8", "i8", "?"])
def test_lists_of_one_type(rng, shape, dtype):
    expected = (rng.integers(-2, 3, shape) * rng.random(shape) * 2**60).astype(dtype)
    for values in (expected.tolist(), tuple(expected.tolist())):
        np.testing.assert_array_equal(plain_numbers(values), expected, strict=True)


@pytest.mark.parametrize(
    ("usual", "odd"),
    [(0.5, 2**60 + 1), (0.5, None), (300, 0.5), (300, 2**70), (True, 2), ([0.5], [2**60 + 1])],
)
def test_one_odd_value_at_the_end_is_kept_as_it_is(usual, odd):
    values = [usual] * 5000 + [odd]
    assert plain_numbers(values) is None
    assert as_array(values, "y_score").tolist() == values


@pytest.mark.parametrize("rest", [[[1.0], [1.0, 2.0, 3.0]], [0.5], [{0.5: 0, 1.5: 0}]])
def test_rows_that_only_add_up_to_a_matrix_are_refused(rest):
    with pytest.raises(ValueError, match="rows of unequal length"):
        as_array([[0.5, 1.5]] * 3000 + rest, "y_score")
