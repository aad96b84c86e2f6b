"""What an agent is told as it begins a step."""
