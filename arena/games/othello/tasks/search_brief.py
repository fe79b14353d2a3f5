"""What a model is told about the compiled search and its clock, in the tasks whose programs use them."""

PRUNING = """\
The search prunes where a shallow value lies `confidence` spreads outside the window, a spread being \
`spread + spread_per_ply * plies skipped + spread_per_disc * discs`, in discs. Within `standing_plies` of the leaves \
it prunes by a position's own score, at `standing + 3 / 16 * depth` spreads. Unless `reduction` is 0, it first \
searches a move shallower by `reduction * ln(depth) * ln(place in the order)` plies, plus `reduction_behind` for each \
spread that its own score falls short. Within `leap` plies of the end it searches to the end, selectively and then \
exactly."""

ALLOW = """\
`allow(left_ms, empties, share, stretch)` gives `Allowance(soft, hard)` in seconds. It keeps back 8 ms, 2% of the \
clock and 0.35 ms for each move to come, and gives 0 once no more is left."""
