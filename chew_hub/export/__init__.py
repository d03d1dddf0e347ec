"""A pipeline's feature extractor and model as one ONNX graph."""

try:
    from chew_hub.export.onnx_file import export_onnx
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(f"export needs {error.name}: pip install 'chew-hub[export]'") from error

__all__ = ["export_onnx"]
