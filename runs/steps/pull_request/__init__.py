"""The steps that reach a forge: fetching, opening a pull request, and reviewing one."""
