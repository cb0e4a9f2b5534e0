"""Run NUTS, compiling once for each model structure."""

from threading import Lock
from typing import Any

import nutpie

from bayesnb._util.threads import thread_count
from bayesnb.bridges.pymc.sampler_model import SamplerModel

_compiled: dict[tuple[object, ...], Any] = {}
_compiling = Lock()


def run(model: SamplerModel, **options: Any) -> Any:
    """The sampler's DataTree. The `options` are those of `nutpie.sample`."""
    key = tuple(model.structure)
    with _compiling:
        if key not in _compiled:
            _compiled[key] = nutpie.compile_pymc_model(model.model, var_names=list(model.outputs))
    data = {variable.name: variable.get_value() for variable in model.model.data_vars}
    # A blocking call would swallow Ctrl-C, and return the draws so far as if they were all.
    sampler = nutpie.sample(
        _compiled[key].with_data(**data),
        cores=thread_count(),
        save_warmup=False,
        blocking=False,
        **options,
    )
    try:
        return sampler.wait()
    except BaseException:
        sampler.cancel()
        raise
