"""What is done for the team's memory once a run is complete."""
