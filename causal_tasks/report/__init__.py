"""Results as a page, a table and files."""
