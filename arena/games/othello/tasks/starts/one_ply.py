from othello.state import get_flips, get_legal_squares, get_size, is_empty, is_legal_square
from othello.types import T_BOARD, T_CLOCK, T_SQUARE, Player


def ai(board: T_BOARD, player: Player, clock: T_CLOCK) -> T_SQUARE:
    late = board.sum() / 64

    def worth(square: T_SQUARE) -> float:
        turned = get_flips(board, player, square)
        after = board.copy()
        for disc in [square, *turned]:
            after[disc] = (player is Player.BLACK, player is Player.WHITE)
        from_rim = sorted(min(line, 7 - line) for line in square)
        score = 0.0
        # TERMS-START
        # TERMS-END
        return score

    return max(get_legal_squares(board, player), key=worth)
