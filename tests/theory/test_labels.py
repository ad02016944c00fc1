from fractions import Fraction
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aebook.theory import pca
from aebook.theory.arrays import exact
from aebook.theory.labels import compute_max_label_accuracy_from_codes


@given(st.lists(st.tuples(st.integers(0, 2), st.sampled_from("abc")), min_size=1, max_size=9))
def test_compute_best_accuracy_matches_enumeration(code_label_pairs):
    max_correct_count = max(
        sum(label_by_code[z] == y for z, y in code_label_pairs)
        for label_by_code in product("abc", repeat=3)
    )
    codes, labels = [[z] for z, _ in code_label_pairs], [y for _, y in code_label_pairs]
    assert compute_max_label_accuracy_from_codes(codes, labels) == Fraction(
        max_correct_count, len(code_label_pairs)
    )


def test_compute_best_accuracy_is_lower_for_pca_code_than_for_inputs():
    x, labels = exact([[10, 1], [10, -1], [-10, 1], [-10, -1]]), [1, -1, 1, -1]
    assert compute_max_label_accuracy_from_codes(pca.fit(x, 1).encode(x), labels) == Fraction(1, 2)
    assert compute_max_label_accuracy_from_codes(x, labels) == 1


@pytest.mark.parametrize(("labels", "labels_shape"), [([1], (1,)), ([[1], [2]], (2, 1))])
def test_compute_best_accuracy_rejects_shape_mismatch(labels, labels_shape):
    with pytest.raises(ValueError) as exception_info:
        compute_max_label_accuracy_from_codes([[0], [1]], labels)
    assert str(exception_info.value) == f"expected one label for each of 2 codes: {labels_shape}"
