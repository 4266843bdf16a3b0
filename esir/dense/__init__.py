"""Text encoders: sentence-embedding models run through ONNX Runtime."""

from esir.dense.encoder import DEFAULT_MODEL, Encoder, load_encoder

__all__ = ["DEFAULT_MODEL", "Encoder", "load_encoder"]
