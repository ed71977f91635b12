"""`whystars order`, which is what a pod runs."""

from argparse import Namespace

from causal_tasks.commands.arguments import Printed
from causal_tasks.runners.orders import fulfil


def order(given: Namespace) -> Printed:
    return fulfil(given.id, given.store), "The result is in the store."
