from hypothesis import given
from hypothesis import strategies as st

from othello.notation import format_moves, parse_moves, parse_typed

SQUARES = st.lists(st.tuples(st.integers(0, 15), st.integers(0, 15)))


@given(SQUARES, st.sampled_from(["", " ", ", ", "\n", " - "]))
def test_a_move_list_is_read_back_however_it_is_spaced(squares, gap):
    assert list(parse_moves(format_moves(squares))) == squares
    assert parse_typed(gap.join(format_moves([square]).upper() for square in squares)) == squares


@given(st.text("af5 19.ps-\u0301\uff46\x1c"))
def test_any_text_is_read_or_refused_by_its_move(text):
    try:
        assert len(parse_typed(text)) <= len(text) // 2
    except ValueError as error:
        assert "is not a square such as f5" in str(error)
