"""Runs the trained models: the ONNX bundle, and the small rankers."""
