"""Where the engine meets the team's memory, which knows runs by their ids alone."""
