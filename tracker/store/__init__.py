"""The SQLite file: its formats, its backups and every query, typed."""
