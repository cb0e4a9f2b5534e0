"""Find a `Solution` by MCMC. This chooses what to sample, and `bridges/pymc/` samples it."""

from typing import Any

from bayesnb._util import limits
from bayesnb._util.arrays import Array, Values
from bayesnb.bridges.pymc.forms import sampled_form_of
from bayesnb.bridges.pymc.forms.base import SampledForm
from bayesnb.bridges.pymc.priors import check_samplable
from bayesnb.families.block import Block, Draws, alpha_rules
from bayesnb.model.convergence import warn_of_divergences
from bayesnb.model.evidence import blocks_by_alpha, evidence_terms, with_alpha
from bayesnb.model.solution import Settings, Solution, sampler_statistics


def sample(
    blocks: list[Block], chosen: dict[str, Values], settings: Settings, seed: int
) -> Solution:
    """`chosen` are the values of λ that the evidence has already chosen."""
    rules = {name: rule for name, rule in alpha_rules(blocks).items() if name not in chosen}
    forms = _forms_to_sample(blocks, chosen)
    _check_size(sum(form.block.n_parameters for form in forms.values()), settings)
    check_samplable(blocks)
    block_draws: list[Draws | None] = [None] * len(blocks)
    if not forms and not rules:
        return Solution(chosen, block_draws, {}, settings.chains, settings.draws, seed)

    # PyMC is slow to load, so a model that is too large has been refused first.
    from bayesnb.bridges.pymc import nuts
    from bayesnb.bridges.pymc.sampler_model import SamplerModel, UnknownAlpha

    groups = blocks_by_alpha(blocks)
    unknown = {
        name: UnknownAlpha(rule, evidence_terms(groups[name])) for name, rule in rules.items()
    }
    model = SamplerModel(forms, unknown)
    trace = nuts.run(
        model,
        draws=settings.draws,
        tune=settings.tune,
        chains=settings.chains,
        target_accept=settings.target_accept,
        progress_bar=settings.progress,
        seed=seed,
    )
    statistics = sampler_statistics(trace)
    warn_of_divergences(statistics)

    found: dict[int | str, dict[str, Array]] = {}
    for key, (owner, name) in model.outputs.items():
        shape = (len(blocks[0].classes), -1) if owner in forms else ()
        values = trace.posterior[key].to_numpy()
        found.setdefault(owner, {})[name] = values.reshape(settings.chains * settings.draws, *shape)
    for number in forms:
        block_draws[number] = model.finish(number, found[number])
    alphas = chosen | {name: found[name][name] for name in rules}
    return Solution(alphas, block_draws, statistics, settings.chains, settings.draws, seed)


def _forms_to_sample(blocks: list[Block], chosen: dict[str, Values]) -> dict[int, SampledForm[Any]]:
    """By the blocks' numbers. Probabilities whose λ is sampled are summed out, and not sampled."""
    forms = {}
    for number, block in enumerate(blocks):
        if block.learned_alpha and block.learned_alpha.name not in chosen:
            continue
        form = sampled_form_of(with_alpha(block, chosen))
        if form is not None:
            forms[number] = form
    return forms


def _check_size(n_parameters: int, settings: Settings) -> None:
    if n_parameters > limits.MCMC_PARAMETERS:
        raise ValueError(
            f"This model has {n_parameters:,} parameters, and MCMC is impractical past "
            f"{limits.MCMC_PARAMETERS:,}. inference='conjugate' gives the exact posterior in "
            "closed form."
        )
    n_values = n_parameters * settings.chains * settings.draws
    limits.check_drawn_values(n_values, "The draws", "Use fewer draws or chains.")
