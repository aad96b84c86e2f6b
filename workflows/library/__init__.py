"""A project's workflows: finding, saving, importing and deleting them, and their pages."""
