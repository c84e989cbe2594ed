"""The SQLite store: schema, snapshots, versions and facts."""
