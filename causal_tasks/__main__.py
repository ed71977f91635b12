import sys

from causal_tasks.cli import program

sys.exit(program())
