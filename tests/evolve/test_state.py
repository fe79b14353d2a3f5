"""A state as bytes, and as part of a program's text."""

import json
import pickle
import zlib
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from evolve import state

PLAIN = st.sampled_from(["?", "u1", "i2", "i8", "f2", "f4", "f8"])
STATES = st.dictionaries(st.text(), arrays.arrays(PLAIN, arrays.array_shapes(min_dims=0, min_side=0)), max_size=4)


@given(st.text(), STATES)
def test_a_source_and_its_state_come_back_from_one_text(source, given_state):
    back, packed = state.detach(state.attach(source, state.encode(given_state)))
    decoded = state.decode(packed)
    assert back == source and decoded.keys() == given_state.keys()
    for name, array in given_state.items():
        assert (decoded[name].dtype, decoded[name].shape) == (array.dtype, array.shape)
        assert decoded[name].tobytes() == array.tobytes()


def test_a_file_that_an_editor_saved_and_added_to_keeps_its_state(tmp_path):
    text = state.attach("x = 1\n", state.encode({"a": np.arange(999)})) + "y = 2\n"
    (tmp_path / "p.py").write_bytes(text.replace("\n", " \r\n").encode("utf-8-sig"))
    assert state.load(tmp_path / "p.py")["a"].tolist() == list(range(999))
    assert state.detach(text)[0] == "x = 1\ny = 2\n"
    with pytest.raises(state.MalformedState, match="cut off"):
        state.detach(text[:200])


@pytest.mark.parametrize(
    "packed",
    [
        pickle.dumps({"a": 1}),
        zlib.compress(b'[["a", "|O", [1]]]\n12345678'),
        zlib.compress(b'[["a", "<f8", [-1]]]\n'),
        zlib.compress(b'[["a", "<f8", [2]]]\n12345678'),
        zlib.compress(b'[["a", "<f8", [0, 99999999999999999999]]]\n'),
        zlib.compress(b'[["a", "|u1", [3000000]]]\n' + bytes(3_000_000)),
        zlib.compress(b"[]\n") + b"more",
        zlib.compress(b"[" * 100_000),
    ],
    ids=["pickle", "objects", "negative", "short", "vast", "over the cap", "trailing", "deep"],
)
def test_anything_else_is_refused(packed):
    with pytest.raises(state.MalformedState):
        state.decode(packed, largest_mb=1)


@given(st.recursive(st.none() | st.integers() | st.sampled_from(["a", "<f8", "|u1"]), st.lists), st.binary(max_size=16))
def test_no_listing_raises_another_error(listing, contents):
    with suppress(state.MalformedState):
        decoded = state.decode(zlib.compress(json.dumps(listing).encode() + b"\n" + contents))
        assert sum(array.nbytes for array in decoded.values()) <= len(contents)
