"""The record, its migrations, and reading and merging folders."""
