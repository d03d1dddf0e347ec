"""A pipeline's feature extractor and model as one ONNX graph."""

from chew_hub.export.onnx_file import export_onnx

__all__ = ["export_onnx"]
