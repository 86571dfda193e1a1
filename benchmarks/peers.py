"""Stock U-Nets, as a researcher would take them from their libraries."""

from collections.abc import Callable

from torch import nn


def resnet34(pretrained: bool) -> nn.Module:
    """`tu-` takes the encoder, and its ImageNet weights, from timm."""
    import segmentation_models_pytorch as smp

    return smp.Unet("tu-resnet34", encoder_weights=pretrained or None, in_channels=1)


def monai(pretrained: bool) -> nn.Module:
    """As in MONAI's tutorials. It has no published weights."""
    from monai.networks.nets import UNet

    return UNet(2, 1, 1, channels=(16, 32, 64, 128, 256), strides=(2, 2, 2, 2), num_res_units=2)


PEERS: dict[str, Callable[[bool], nn.Module]] = {"resnet34": resnet34, "monai": monai}
