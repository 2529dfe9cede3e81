"""Convert MediaPipe's networks into the files of `assets/mediapipe/`.

pip install --no-deps mediapipe==0.10.21 && python -m mogao.training.targets.convert_tflite
"""

from collections.abc import Callable, Sequence
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import numpy as np
import torch
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from mogao.models.stored import save_tensors
from mogao.models.tflite import FOLDER, FORMAT, KIND

_OPERATORS = {code: name.lower() for name, code in vars(schema.BuiltinOperator).items() if isinstance(code, int)}
_ACTIVATIONS = {schema.ActivationFunctionType.RELU: "relu", schema.ActivationFunctionType.RELU6: "relu6"}
NETWORKS = {
    "face-detector": ("face_detection/face_detection_full_range_sparse", [0, 1]),
    "pose": ("pose_landmark/pose_landmark_full", [2, 3]),
    "selfie-segmenter": ("selfie_segmentation/selfie_segmentation", [0]),
}
"""Each one's file in MediaPipe, and the outputs that are kept."""


def convert(source: Path, target: Path, outputs: Sequence[int]) -> None:
    """Keep only what these outputs need. The weights stay in float16, as they came."""
    model = schema.ModelT.InitFromPackedBuf(source.read_bytes())
    graph, steps = model.subgraphs[0], []
    constant = _constants(source, model)
    names = {graph.inputs[0]: "input"}
    weights: dict[str, torch.Tensor] = {}
    needed = {graph.outputs[i] for i in outputs}
    for operator in reversed(graph.operators):
        needed.update(operator.inputs if operator.outputs[0] in needed else ())

    for operator in graph.operators:
        code, [output] = model.operatorCodes[operator.opcodeIndex], operator.outputs
        kind = _OPERATORS[max(code.builtinCode, code.deprecatedBuiltinCode)]
        if kind in ("dequantize", "densify") or output not in needed:
            continue
        inputs, name = [names[i] for i in operator.inputs if i in names], str(output)
        constants = [constant(i) for i in operator.inputs if i not in names]
        kind, options, tensors = _step(kind, operator.builtinOptions, constants, graph.tensors[output].shape)
        own = {f"{name}.{part}": torch.tensor(x).half() for part, x in zip(("weight", "bias"), tensors, strict=False)}
        steps.append([kind, [*inputs, *own], options, name])
        weights |= own
        if activation := getattr(operator.builtinOptions, "fusedActivationFunction", 0):
            steps.append([_ACTIVATIONS[activation], [name], [], name := f"{name}.activated"])
        names[output] = name
    save_tensors(target, KIND, FORMAT, weights, {"steps": steps, "outputs": [names[graph.outputs[i]] for i in outputs]})


def _constants(source: Path, model: Any) -> Callable[[int], np.ndarray]:
    """Reads a constant by its number. LiteRT unpacks those that are sparse, but only as it runs."""
    graph, resolver = model.subgraphs[0], OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    lite = Interpreter(str(source), experimental_op_resolver_type=resolver, experimental_preserve_all_tensors=True)
    if any(tensor.sparsity for tensor in graph.tensors):
        lite.allocate_tensors()
        lite.invoke()
        return lite.get_tensor
    stored = {operator.outputs[0]: operator.inputs[0] for operator in graph.operators}
    return lambda number: lite.get_tensor(stored.get(number, number))


def _step(kind: str, options: Any, constants: list[np.ndarray], shape: np.ndarray) -> tuple[str, list, list]:
    """An operator of `models/tflite.py`, its options, and its weights in PyTorch's order."""
    match kind:
        case "conv_2d" | "depthwise_conv_2d":
            weight = constants[0].transpose((0, 3, 1, 2) if kind == "conv_2d" else (3, 0, 1, 2))
            return "convolve", [options.strideW, options.padding == schema.Padding.SAME], [weight, constants[1]]
        case "custom":  # MediaPipe's Convolution2DTransposeBias
            return "convolve_transposed", [2], [constants[0].transpose(3, 0, 1, 2), constants[1]]
        case "pad":
            return kind, [constants[0][[2, 1, 3]].ravel().tolist()], []
        case "average_pool_2d" | "max_pool_2d":
            return kind, [options.filterWidth, options.strideW], []
        case "resize_bilinear":
            return kind, [shape[1:3].tolist()], []
        case "depth_to_space":
            return kind, [options.blockSize], []
        case "reshape":
            return kind, [shape[1:].tolist()], []
    return kind, [], []


def original(name: str) -> Path:
    """The file in the installed MediaPipe that one of `NETWORKS` comes from."""
    return Path(str(distribution("mediapipe").locate_file(f"mediapipe/modules/{NETWORKS[name][0]}.tflite")))


if __name__ == "__main__":
    for network, (_, kept) in NETWORKS.items():
        convert(original(network), FOLDER / f"{network}.safetensors", kept)
