"""Adam on a fixed loss. On CUDA the whole step is recorded once and replayed as a graph."""

from collections.abc import Callable

import torch
from torch import Tensor

from glowhdr.networks.device import mixed_precision

# Steps run the usual way before recording, so that Adam's state and cuDNN's plans exist.
EAGER_STEPS = 2


def descend(
    parameters: list[Tensor],
    loss: Callable[[], Tensor],
    steps: int,
    rate: float,
    advance: Callable[[float], None],
) -> None:
    """Lower `loss` by changing `parameters` in place. `advance` is told of each part of a step."""
    if not steps:
        return
    device = parameters[0].device
    graphed = device.type == "cuda"
    # A tensor, so that a replayed step sees the schedule.
    current_rate = torch.tensor(rate, device=device)
    optimizer = torch.optim.Adam(
        [p.requires_grad_() for p in parameters], current_rate, fused=True, capturable=graphed
    )

    def step(halfway: Callable[[], None] = lambda: None) -> None:
        optimizer.zero_grad()
        with torch.enable_grad(), mixed_precision(device):
            value = loss()
        halfway()
        value.backward()
        optimizer.step()

    graph = None
    for index in range(steps):
        current_rate.fill_(rate * min(1, (index + 1) / 3, 4 * (1 - index / steps)))
        if not graphed or index < EAGER_STEPS:
            step(lambda: advance(0))
        else:
            graph = graph or _record(step)
            graph.replay()
            # Or the loop would run ahead of the GPU, and neither progress nor cancel be timely.
            torch.cuda.current_stream().synchronize()
        advance(1)
    for parameter in parameters:
        parameter.requires_grad_(False).grad = None


def _record(step: Callable[[], None]) -> torch.cuda.CUDAGraph:
    """Recording runs nothing."""
    graph = torch.cuda.CUDAGraph()
    stream = torch.cuda.current_stream()
    with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
        step()
    return graph
