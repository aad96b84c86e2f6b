"""Team memory as files in the checkout. The database stays the truth."""
