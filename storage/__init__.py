"""The SQLite repository, its migrations, queries of the log, and the reader of users' files."""
