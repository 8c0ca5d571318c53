"""ONNX Runtime as kith uses it: each call has one thread, and there is one call for each core."""

import functools
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from kith.errors import ModelError
from kith.home.system.processes import after_fork, thread_for_each_core

_BACKGROUND_NICENESS = 10


@functools.cache
def workers(background: bool = False) -> ThreadPoolExecutor:
    """Background threads give way to searches."""
    return thread_for_each_core("model", _BACKGROUND_NICENESS if background else 0)


after_fork(workers.cache_clear)


def open_session(graph: Path, providers: Sequence[str], *, optimise: bool = True, keep_memory: bool = True) -> Any:
    """With `keep_memory`, the session holds on to as much as its largest call took, which is quicker."""
    import onnxruntime  # `kith` has set ORT_DISABLE_TELEMETRY=1

    if missing := set(providers) - set(onnxruntime.get_available_providers()):
        raise ModelError(f"This onnxruntime has no {missing.pop()}. Change `providers` in config.toml.")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    options.enable_mem_pattern = False  # it would keep a plan for every size of input
    options.enable_cpu_mem_arena = keep_memory
    if not optimise:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(graph, options, providers=list(providers))
