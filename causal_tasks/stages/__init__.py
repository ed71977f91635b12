"""The steps of a run. Only they join storage to computation."""
