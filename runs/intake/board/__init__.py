"""The board: tasks that wait their turn, the runs that they become, and who is waited for."""
