"""The stages of a night. `graph.py` lists them, and each has a file of the same name.

A stage whose work is stored defines `compute(job)`, or `compute(job, aspect)`, which gives an Output. It may
define `inputs`, with the same arguments, for what its key needs beyond its settings and the stages before
it. Any other stage defines `run(job, request)`. So may a stored one, if its command does or says more.
"""
