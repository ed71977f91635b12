import sys

from causal_tasks.cli import main

sys.exit(main())
