"""The inbox of proposals, and the ledger of those that were accepted."""
