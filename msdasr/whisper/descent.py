"""Gradient descent on an adapter's factors."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import jax
import numpy as np
import optax

from msdasr.whisper.gradients import Factors, Network
from msdasr.whisper.network import Array
from msdasr.whisper.rows import Row

_WARM_UP = 0.1  # of the steps
_ADAM = optax.chain(optax.clip_by_global_norm(1.0), optax.scale_by_adam(b2=0.98))


def descend(
    network: Network,
    factors: Factors,
    batches: Iterable[list[Row]],
    steps: int,
    rates: dict[str, float],
    vocabulary: int,
) -> Iterator[tuple[Factors, Array]]:
    """The factors and the loss after each step of Adam. Each side's rate rises, and then falls to nothing."""
    state = _ADAM.init(factors)
    for step, batch in zip(range(steps), batches, strict=False):
        share = min((step + 1) / (_WARM_UP * steps + 1), (steps - step) / ((1 - _WARM_UP) * steps), 1)
        now = {side: np.float32(share * rate) for side, rate in rates.items()}
        factors, state, loss = _step(network, factors, state, _stacked(batch), now, vocabulary)
        yield factors, loss


def example_losses(network: Network, factors: Factors, rows: Iterable[Row], vocabulary: int) -> np.ndarray:
    """Summed over each example's tokens, in the rows' order."""
    return np.concatenate(
        [np.bincount(row.token_owners + 1, np.asarray(_losses(network, factors, row, vocabulary)))[1:] for row in rows]
    )


_losses = jax.jit(Network.losses, static_argnames="vocabulary")


@partial(jax.jit, static_argnames="vocabulary")
def _step(network: Network, factors: Factors, state: Any, rows: Row, rates: dict[str, Array], vocabulary: int) -> Any:
    def mean_loss(factors: Factors) -> Array:
        def total(row: Row) -> Array:
            return network.losses(factors, row, vocabulary).sum()

        summed = jax.vmap(total)(rows).sum() if len(rows.mel) > 1 else total(jax.tree.map(lambda part: part[0], rows))
        return summed / (rows.targets[..., 0] >= 0).sum()

    loss, gradient = jax.value_and_grad(mean_loss)(factors)
    direction, state = _ADAM.update(gradient, state)
    return {name: factors[name] - rates[name.partition(".")[0]] * direction[name] for name in factors}, state, loss


def _stacked(rows: list[Row]) -> Row:
    return Row(*map(np.stack, zip(*rows, strict=True)))
