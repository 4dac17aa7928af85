"""The two stores, and what is done to a whole store: migrations and backups."""
