"""Where a study keeps its work: the paths, artifacts, the vector cache, leases, pins and history."""
