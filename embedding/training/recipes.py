"""The two papers' training recipes, for any network that turns inputs into vectors."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, normalize

from .heads import distance_logits

EPOCHS, BATCH = 30, 64
QUERIES = 16  # of each class, in an episode
MOST_WAYS = 16
SELF_SUPERVISION, DIVERSITY = 0.5, 0.1  # their weights in the loss

Transform = Callable[[Tensor, int], Tensor]
Progress = Callable[[float, float], None]


def flipped(signals: Tensor, which: int) -> Tensor:
    """A signal's four "rotations": as it is, backwards, upside down, and both."""
    return (signals.flip(-1) if which & 1 else signals) * (-1 if which & 2 else 1)


def train_episodically(
    network: nn.Module,
    inputs: Tensor,
    labels: Tensor,
    shots: int,
    epochs: int = EPOCHS,
    rate: float = 1e-3,
    logits: Callable[[Tensor, Tensor], Tensor] = distance_logits,
    progress: Progress | None = None,
) -> None:
    """A Few-Shot Prototypical Network: each step's prototypes come from a fresh support set."""
    members = [torch.nonzero(labels == label)[:, 0] for label in labels.unique()]
    ways = min(len(members), MOST_WAYS)
    truth = torch.arange(ways, device=inputs.device).repeat_interleave(QUERIES)
    optimiser = torch.optim.Adam(network.parameters(), rate)
    schedule = torch.optim.lr_scheduler.ExponentialLR(optimiser, 0.8)
    network.train()
    for epoch in range(epochs):
        for _ in range(max(len(inputs) // (ways * QUERIES), 1)):
            chosen = [members[way] for way in torch.randperm(len(members))[:ways]]
            rows = torch.cat(
                [
                    rows[
                        torch.randperm(max(len(rows), shots + QUERIES))[: shots + QUERIES]
                        % len(rows)
                    ]
                    for rows in chosen
                ]
            )
            support, queries = (
                network(inputs[rows]).unflatten(0, (ways, -1)).split([shots, QUERIES], 1)
            )
            descend(optimiser, cross_entropy(logits(queries.flatten(0, 1), support.mean(1)), truth))
        schedule.step()
        if progress:
            progress(epoch + 1, epochs)
    network.eval()


def train_classifiers(
    members: Sequence[tuple[nn.Module, nn.Module]],
    inputs: Tensor,
    labels: Tensor,
    epochs: int = EPOCHS,
    rate: float = 1e-3,
    transform: Transform | None = None,
    progress: Progress | None = None,
) -> None:
    """Each member is a network and its head. Several are an ensemble, and are kept diverse.

    With `transform`, each network also learns to tell which of four was applied to its input.
    """
    networks = nn.ModuleList([network for network, _ in members]).eval()
    size = networks[0](inputs[:1]).shape[1]
    guessers = nn.ModuleList([nn.Linear(size, 4) for _ in members]).to(inputs.device)
    everything = nn.ModuleList([networks, guessers, *(head for _, head in members)]).train()
    optimiser = torch.optim.Adam(everything.parameters(), rate)
    for epoch in range(epochs):
        for rows in torch.randperm(len(inputs)).tensor_split(max(len(inputs) // BATCH, 1)):
            batch, truth = inputs[rows], labels[rows]
            logits = torch.stack([head(network(batch)) for network, head in members])
            loss = cross_entropy(logits.flatten(0, 1), truth.repeat(len(members)))
            if len(members) > 1:
                loss = loss + DIVERSITY * _agreement_on_mistakes(logits, truth)
            if transform:
                quarters = batch.tensor_split(4)
                turned = torch.cat([transform(part, which) for which, part in enumerate(quarters)])
                which = torch.cat(
                    [truth.new_full((len(part),), n) for n, part in enumerate(quarters)]
                )
                for network, guesser in zip(networks, guessers, strict=True):
                    loss = loss + SELF_SUPERVISION * cross_entropy(guesser(network(turned)), which)
            descend(optimiser, loss)
        if progress:
            progress(epoch + 1, epochs)
    everything.eval()


def descend(optimiser: torch.optim.Optimizer, loss: Tensor) -> None:
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()


def _agreement_on_mistakes(logits: Tensor, truth: Tensor) -> Tensor:
    """The mean cosine between two members' beliefs about the wrong classes."""
    is_right = torch.nn.functional.one_hot(truth, logits.shape[2]).bool()
    wrong = normalize(logits.masked_fill(is_right, -torch.inf).softmax(2), dim=2)
    members = len(logits)
    return (wrong.sum(0).square().sum(1).mean() - members) / (members * (members - 1))
