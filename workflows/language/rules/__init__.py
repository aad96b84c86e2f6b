"""The rules that only a whole graph can break."""
