"""Proving that the store is as its ledger says, and rebuilding what is derived from the records."""
