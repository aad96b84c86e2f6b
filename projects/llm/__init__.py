"""Calling language models: providers, prompts, and the budgets that pay for them."""
