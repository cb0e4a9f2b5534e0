"""`Priors`: all that needs a naive model's priors, and not only its posterior."""

from dataclasses import dataclass
from itertools import zip_longest

import numpy as np

from bayesnb._util.arrays import Array, Values
from bayesnb._util.errors import UndefinedError
from bayesnb.bridges.pymc import priors as pymc_priors
from bayesnb.bridges.pymc.forms import form_of
from bayesnb.families.block import Block, Draws, Selection, alpha_rules
from bayesnb.families.prior import Prior
from bayesnb.families.statistics import Statistics
from bayesnb.model.evidence import with_alpha


@dataclass(frozen=True)
class Priors:
    """Each block's prior, and the statistics that update it. More rows can be added to those."""

    statistics: Statistics
    blocks: list[Block]
    alphas: dict[str, Values]  # each learned λ: the evidence's choice, or its posterior draws

    @property
    def proper(self) -> bool:
        """Whether they can be drawn from, as a concentration of 0 cannot."""
        return all(block.proper for block in self.blocks)

    @property
    def on_alphas(self) -> dict[str, Prior]:
        """The prior of each λ that has one."""
        rules = alpha_rules(self.blocks)
        return {name: rule for name, rule in rules.items() if isinstance(rule, Prior)}

    def draws(
        self, rng: np.random.Generator, size: int, keeps: list[Selection] | None = None
    ) -> tuple[list[Draws], dict[str, Array]]:
        """Draws of each block's parameters, and of each λ that has a prior."""
        draws = []
        alphas: dict[str, Array] = {}
        for block, keep in zip_longest(self.blocks, keeps or ()):
            name, rule = block.learned_alpha or ("", None)
            if isinstance(rule, Prior) and name not in alphas:
                alphas[name] = np.maximum(pymc_priors.draw(rule, rng, size).ravel(), 1e-300)
            block = with_alpha(block, _for_each_draw(alphas))
            if block.family.stated_priors():
                draws.append(form_of(block).draw_prior(rng, size, keep))
            else:
                draws.append(block.draw(rng, size, prior=True, keep=keep))
        return draws, alphas

    def log_density(
        self, draws: list[Draws], alphas: dict[str, Array]
    ) -> tuple[list[Draws], Draws]:
        """At draws of the blocks and of each λ, term by term and in the same shapes."""
        of_blocks = []
        for block, theta in zip(self.blocks, draws, strict=True):
            block = with_alpha(block, _for_each_draw(alphas))
            if block.family.stated_priors():
                of_blocks.append(form_of(block).log_prior(theta))
            else:
                of_blocks.append(block.log_prior(theta) if block.names else {})
        of_alphas = {
            name: pymc_priors.log_pdf(
                self.on_alphas[name], values[:, None, None], pymc_priors.ALL
            ).ravel()
            for name, values in alphas.items()
        }
        return of_blocks, of_alphas

    def log_evidence(self, proper_only: bool = False) -> float:
        """log p(D). With `proper_only`, blocks that have no evidence of their own are skipped."""
        if self.on_alphas or any(block.family.stated_priors() for block in self.blocks):
            raise UndefinedError(
                "log_evidence_ is exact only under conjugate priors, and this model has a Prior. "
                "Compare such models with loo."
            )
        if proper_only:
            return sum(
                block.log_evidence() for block in self.blocks if block.proper and block.names
            )
        if not self.proper:
            raise UndefinedError(
                "A concentration of 0 is no proper prior, so there is no log_evidence_. Use a "
                "positive alpha and class_alpha."
            )
        return sum(block.log_evidence() for block in self.blocks)


def _for_each_draw(alphas: dict[str, Array]) -> dict[str, Values]:
    """Draws of λ, shaped to go with (S, K, L) draws of the probabilities."""
    return {name: values[:, None, None] for name, values in alphas.items()}
