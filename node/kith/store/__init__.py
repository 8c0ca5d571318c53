"""One store, one SQLite file. All of its SQL lives here."""
