"""Run NUTS, compiling once for each model structure."""

from threading import Lock
from typing import Any

from bayesnb._util import limits
from bayesnb._util.arrays import Array, Values
from bayesnb._util.threads import thread_count
from bayesnb.families.block import Block
from bayesnb.model.convergence import warn_of_divergences
from bayesnb.model.evidence import blocks_by_alpha, with_alpha
from bayesnb.model.solution import Settings, Solution, sampler_statistics

_compiled: dict[tuple[object, ...], Any] = {}
_compiling = Lock()


def sample(
    blocks: list[Block], alphas: dict[str, Values], settings: Settings, seed: int
) -> Solution:
    """`alphas` are the values of λ that the evidence has already chosen."""
    learned = {name: group for name, group in blocks_by_alpha(blocks).items() if name not in alphas}
    sampled = {
        number: with_alpha(block, alphas)
        for number, block in enumerate(blocks)
        if block.names and block.pymc_statistics is not None
        if not (block.learned_alpha and block.learned_alpha.name in learned)
    }
    size = sum(block.n_parameters for block in sampled.values())
    if size > limits.MCMC_PARAMETERS:
        raise ValueError(
            f"This model has {size:,} parameters, and MCMC is impractical past "
            f"{limits.MCMC_PARAMETERS:,}. inference='conjugate' gives the exact posterior in "
            "closed form."
        )
    total = settings.chains * settings.draws
    limits.check_drawn_values(size * total, "The draws", "Use fewer draws or chains.")
    from bayesnb.model.sampler_model import SamplerModel
    from bayesnb.model.textbook import check_samplable

    check_samplable(blocks)
    found: dict[int | str, dict[str, Array]] = {}
    stats: dict[str, Array] = {}
    if sampled or learned:
        model = SamplerModel(sampled, learned)
        trace = _run(model, settings, seed)
        for key, (owner, name) in model.outputs.items():
            shape = (len(blocks[0].classes), -1) if owner in sampled else ()
            values = trace.posterior[key].to_numpy()
            found.setdefault(owner, {})[name] = values.reshape(total, *shape)
        stats = sampler_statistics(trace)
        warn_of_divergences(stats)
    samples = [model.finish(i, found[i]) if i in sampled else None for i in range(len(blocks))]
    alphas = alphas | {name: found[name][name] for name in learned}
    return Solution(alphas, samples, stats, settings.chains, settings.draws, seed)


def _run(model: Any, settings: Settings, seed: int) -> Any:
    import nutpie

    key = tuple(model.structure)
    with _compiling:
        if key not in _compiled:
            _compiled[key] = nutpie.compile_pymc_model(model.model, var_names=list(model.outputs))
    data = {variable.name: variable.get_value() for variable in model.model.data_vars}
    # A blocking call would swallow Ctrl-C, and return the draws so far as if they were all.
    sampler = nutpie.sample(
        _compiled[key].with_data(**data),
        draws=settings.draws,
        tune=settings.tune,
        chains=settings.chains,
        cores=thread_count(),
        seed=seed,
        target_accept=settings.target_accept,
        save_warmup=False,
        progress_bar=settings.progress,
        blocking=False,
    )
    try:
        return sampler.wait()
    except BaseException:
        sampler.cancel()
        raise
