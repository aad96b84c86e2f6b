"""Looking after an installation: health, insights, callbacks and retention."""
