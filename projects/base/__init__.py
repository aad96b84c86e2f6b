"""What every app uses."""
