"""python -m bench [NAME...]: run the named benchmarks, or all of them."""

import sys
from importlib import import_module

NAMES = [
    "direct",
    "simulate",
    "training",
    "estimate",
    "estimator",
    "faults",
    "tanks",
    "firmware",
    "export",
    "selection",
    "accuracy",
    "ranking",
    "filters",
    "fuzzy",
    "column",
    "sensor",
    "service",
    "growth",
    "cores",
    "commands",
    "overview",
]

if unknown := set(sys.argv[1:]) - set(NAMES):
    sys.exit(f"No benchmark is called {', '.join(sorted(unknown))}. Choose from {NAMES}.")
for name in sys.argv[1:] or NAMES:
    module = import_module(f"bench.{name}")
    print(f"\n== {name}: {str(module.__doc__).splitlines()[0]}", flush=True)
    module.main()
