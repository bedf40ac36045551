"""A saved encoder reads new samples as the recovery would, or refuses them."""

import numpy as np
import pandas as pd
import pytest

from crl_core import InputError
from crl_core.io.encoders import read_encoder


@pytest.fixture
def encode(tmp_path):
    (tmp_path / "encoder.csv").write_text("column,centre,drug\n'=a,1,2\nb,0,-1\n")
    return read_encoder(tmp_path / "encoder.csv")


def test_columns_are_matched_by_name_and_else_by_position(encode):
    assert encode(pd.DataFrame({"b": [5], "=a": [2]})).tolist() == encode([[2, 5]]).tolist() == [[-3]]


@pytest.mark.parametrize("samples", [np.ones((3, 1)), pd.DataFrame({"b": [5], "c": [2]})])
def test_other_columns_are_refused(encode, samples):
    with pytest.raises(InputError, match="same columns"):
        encode(samples)
