"""`whystars order`, which is what a pod runs."""

import os
import sys
from argparse import Namespace

from causal_tasks.commands.arguments import Printed
from causal_tasks.stages.remote import fulfil


def order(given: Namespace) -> Printed:
    try:
        return fulfil(given.id, given.store), "The result is in the store."
    except ConnectionError as error:
        # Exit 2 would tell Airflow that trying again is of no use.
        print(f"whystars: {error}", file=sys.stderr)
        raise SystemExit(os.EX_TEMPFAIL) from None
