"""The files in which Othello players keep their games."""
