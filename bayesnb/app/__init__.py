"""The product around the library: reading files, the report, and the command."""
