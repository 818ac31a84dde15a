"""A `Network` in torch, while it trains."""

import attrs
import torch
from torch import Tensor

from plugins.learners.comparative.network import Network
from plugins.support.training import array, trainable


class TorchNetwork:
    def __init__(self, network: Network, device: torch.device) -> None:
        self._start = network
        self.parameters = {
            name: trainable(values, device)
            for name, values in attrs.asdict(network, recurse=False).items()
            if name != "centroid"
        }

    def encode(self, percepts: Tensor) -> Tensor:
        """Each word's own rows [words, rows, dim] to r(x) [words, rows, latent].

        The first layer's product is in the precision of `percepts`, and all else in float32.
        """
        own = self.parameters
        self._bound_filter()
        first = (own["hidden_weight"] * own["filter"][:, None, :]).to(percepts.dtype)
        bias = own["hidden_bias"][..., None].to(percepts.dtype)
        # With the rows last, the weights' gradient comes out in the weights' own layout.
        hidden = torch.baddbmm(bias, first, percepts.mT).relu().float()
        return torch.baddbmm(own["latent_bias"][..., None], own["latent_weight"], hidden).mT

    def network(self) -> Network:
        """The modules as they stand, with the centroids that they started with."""
        self._bound_filter()
        return attrs.evolve(self._start, **{k: array(v) for k, v in self.parameters.items()})

    def _bound_filter(self) -> None:
        with torch.no_grad():
            self.parameters["filter"].clamp_(0, 1)


def distances(codes: Tensor, centroid: Tensor) -> Tensor:
    """The mean squared error [words, rows] of codes [words, rows, latent] from each centroid."""
    return (codes - centroid[:, None]).square().mean(dim=2)


def gather(features: Tensor, rows: Tensor, into: Tensor) -> Tensor:
    """`features[rows]`, into a buffer: a new one each step would cost more than the copy."""
    torch.index_select(features, 0, rows.flatten(), out=into.view(-1, features.shape[1]))
    return into
