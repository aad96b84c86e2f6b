"""A small repository with a real bug, and the one scripted model that the product has."""
