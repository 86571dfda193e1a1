"""The segmentation network: encoder, decoder, head."""

from pathlib import Path
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from napari_ultraseminet.networks.decoder import UNetDecoder
from napari_ultraseminet.networks.encoder import create_encoder
from napari_ultraseminet.networks.settings import NetworkSettings


class Output(NamedTuple):
    logits: Tensor
    """(N, 1, H, W), on the input's grid."""
    features: Tensor
    """(N, C, h, w), on the decoder's last grid."""


class Segmenter(nn.Module):
    def __init__(self, settings: NetworkSettings, encoder_weights: Path | None = None) -> None:
        super().__init__()
        self.encoder = create_encoder(settings, encoder_weights)
        self.decoder, self.head = decoder_and_head(self.encoder.channels, settings)

    @property
    def published(self) -> nn.Module:
        """The part that starts from published weights."""
        return getattr(self.encoder, "transformer", self.encoder)

    def forward(self, frames: Tensor) -> Output:
        """`frames` is (N, 1, H, W), from 0 to 1."""
        return decode(self.encode(frames), self.decoder, self.head, frames.shape[2:])

    def encode(self, frames: Tensor) -> list[Tensor]:
        """Feature maps, finest first."""
        centred = frames - frames.mean((2, 3), keepdim=True)
        return self.encoder(centred / (centred.square().mean((2, 3), keepdim=True) + 1e-4).sqrt())


def decoder_and_head(channels: list[int], settings: NetworkSettings) -> tuple[nn.Module, nn.Module]:
    """Where no feature responds, as in the black around a sector, the logit is the head's bias.

    Training moves that slowly, so from zero it leaves a short run unsure of the frame's corners.
    """
    decoder, head = UNetDecoder(channels, settings), nn.Conv2d(settings.decoder_channels[-1], 1, 1)
    assert head.bias is not None
    head.bias.data += settings.head_bias
    head.weight.data *= settings.head_gain
    return decoder, head


def decode(pyramid: list[Tensor], decoder: nn.Module, head: nn.Module, size: torch.Size) -> Output:
    features = decoder(pyramid)
    with torch.autocast(features.device.type, enabled=False):  # the edge's place needs all bits
        return Output(F.interpolate(head(features.float()), size, mode="bilinear"), features)
