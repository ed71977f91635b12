"""From files as people save them to clean, identified reviews."""
