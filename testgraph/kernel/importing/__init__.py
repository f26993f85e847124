"""Bringing files in. Each importer reads entries and applies batches of them; `running` does the rest."""
