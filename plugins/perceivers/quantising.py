"""Turning an exported network's matrix products into 8-bit ones."""

from pathlib import Path

import onnx

from core.graph import OPSET
from plugins.hub import quiet_libraries

BLOCK = 128
INT8_ARITHMETIC = 4


def quantise(model: onnx.ModelProto, path: Path) -> None:
    """Write `model` to `path` with 8-bit weights.

    Activations get a scale for each block of each token. onnxruntime's dynamic quantisation has one
    for a whole batch, which makes a photo's features depend on its batch mates.
    """
    with quiet_libraries():
        from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer

        quantiser = MatMulNBitsQuantizer(
            model, bits=8, block_size=BLOCK, is_symmetric=True, accuracy_level=INT8_ARITHMETIC
        )
        quantiser.process()
    quantised = quantiser.model.model
    for used in quantised.opset_import:
        if not used.domain:
            used.version = OPSET  # The quantiser raises it for 4-bit types, which are not used.
    onnx.save(quantised, path, save_as_external_data=True, location=f"{path.name}.data")
