"""The SQLite file and what follows from it: growth, anomalies, statistics and reports."""
