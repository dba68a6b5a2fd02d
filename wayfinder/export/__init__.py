"""From a checkpoint to an ONNX bundle."""
