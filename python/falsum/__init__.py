"""Finds inputs that violate signal temporal logic requirements, in few simulations."""

import sys
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import _core
from ._errors import Error, InputError, SimulatorError

__version__ = _core.VERSION

_PUBLIC_MODULES = (
    "_monitor",
    "_results",
    "_problem",
    "_methods",
    "_run",
    "_search",
    "_compare",
    "_estimate",
    "_serve",
    "_online",
    "_study",
)

__all__ = [
    "Comparison",
    "Conformance",
    "Error",
    "Estimate",
    "Expectation",
    "Failure",
    "FirstViolation",
    "FrontPoint",
    "Import",
    "Input",
    "InputError",
    "Judgements",
    "Mined",
    "OnlineMonitor",
    "Parameter",
    "Probability",
    "Problem",
    "Request",
    "RequirementResult",
    "Result",
    "Round",
    "Sample",
    "Search",
    "SimulatorError",
    "Strategy",
    "Surrogate",
    "Task",
    "Verdict",
    "benchmarks",
    "compare",
    "conform",
    "estimate",
    "falsify",
    "mine",
    "monitor",
    "replay",
    "resume",
    "resume_conformance",
    "resume_mining",
    "robustness",
    "robustness_signal",
    "run",
    "serve",
    "shrink",
    "time_robustness",
    "time_robustness_signal",
]

if TYPE_CHECKING:
    from ._compare import Comparison, compare
    from ._estimate import Estimate, FirstViolation, Probability, estimate
    from ._methods import Round, Sample, Strategy, Surrogate, Task
    from ._monitor import monitor, robustness, robustness_signal, time_robustness, time_robustness_signal
    from ._online import Judgements, OnlineMonitor
    from ._problem import Import, Input, Parameter, Problem, benchmarks
    from ._results import Expectation, Failure, RequirementResult, Result, Verdict
    from ._run import falsify, replay, resume, run, shrink
    from ._search import Request, Search
    from ._serve import serve
    from ._study import Conformance, FrontPoint, Mined, conform, mine, resume_conformance, resume_mining
else:
    # The modules load on first use, so that the `falsum` command starts without NumPy.
    def __getattr__(name: str) -> Any:
        if name in __all__:
            for module_name in _PUBLIC_MODULES:
                module = import_module(f".{module_name}", __name__)
                if hasattr(module, name):
                    return globals().setdefault(name, getattr(module, name))
        raise AttributeError(f"module 'falsum' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__


# Replaces the worker's working directory on `sys.path`, so that a `falsum.py` there cannot shadow this package.
_WORKER_SCRIPT = "import sys; sys.path[:1] = [sys.argv.pop(1)]; from falsum.__main__ import main; main()"
_core.set_worker_command([sys.executable, "-c", _WORKER_SCRIPT, str(Path(__file__).parent.parent)])
