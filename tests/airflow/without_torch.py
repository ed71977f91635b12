"""Run this first in a process, and it is as if torch had never been installed."""

import sys
from importlib.machinery import PathFinder


class WithoutTorch(PathFinder):
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        return None if name in ("torch", "captum", "transformers") else super().find_spec(name, path, target)


assert "torch" not in sys.modules
sys.meta_path[sys.meta_path.index(PathFinder)] = WithoutTorch
