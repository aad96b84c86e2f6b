"""Where work comes from, other than the Start button: the board, triggers and agents."""
