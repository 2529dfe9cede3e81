"""Paint with ONNX Runtime alone, without PyTorch or Mogao: python examples/onnx_paint.py GRAPH PHOTO OUT

Make the graph with `mogao export -o dunhuang.onnx`.
"""

import sys

import numpy as np
import onnxruntime
from PIL import Image, ImageOps

graph, source, output = sys.argv[1:]
pixels = np.asarray(ImageOps.exif_transpose(Image.open(source)).convert("RGB"), np.float32) / 255

(painting,) = onnxruntime.InferenceSession(graph).run(None, {"photo": pixels.transpose(2, 0, 1)[None]})

Image.fromarray((painting[0].transpose(1, 2, 0) * 255).round().astype(np.uint8)).save(output)
