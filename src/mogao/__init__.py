"""Paint photographs and video in the manner of the Dunhuang murals."""

import lazy_loader

# The names in __init__.pyi are loaded on first use, so that `mogao --help` does not wait for PyTorch.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__all__.remove("export_onnx")  # It needs an extra, which `from mogao import *` must not.
