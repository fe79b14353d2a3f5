"""The rules of Othello: bitboards, the helpers that programs call, openings and the referee."""
