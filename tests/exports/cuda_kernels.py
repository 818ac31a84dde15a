"""Which nodes of a model have no CUDA kernel in the installed onnxruntime, found without a GPU.

onnxruntime lists its kernels only once its providers have started. So a child process starts them
on stand-ins for NVIDIA's libraries, in which every function does nothing.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import onnx
import pytest

LIST = """
import json
from onnxruntime.capi.onnxruntime_pybind11_state import get_all_opkernel_def
kernels = [k for k in get_all_opkernel_def() if k.provider == "CUDAExecutionProvider"]
print(json.dumps([[k.domain, k.op_name, k.version_range, k.type_constraints] for k in kernels]))
"""


@cache
def cuda_kernels():
    """Each one's domain, operator, range of versions, and the types that it takes."""
    folder = Path(find_spec("onnxruntime").origin).parent / "capi"
    providers = [folder / f"libonnxruntime_providers_{name}.so" for name in ("cuda", "tensorrt")]
    if not (providers[0].exists() and shutil.which("cc") and shutil.which("readelf")):
        pytest.skip("It needs onnxruntime-gpu for Linux, and a C compiler")
    command = ["readelf", "--wide", "--dynamic", "--dyn-syms", *filter(Path.exists, providers)]
    needs = subprocess.check_output(command, text=True)
    functions = set(re.findall(r" UND (_*cu\w+|nv\w+|create\w+|get[A-Z]\w+)", needs))
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch, "nothing.c")
        source.write_text("".join(f"long {name}() {{ return 0; }}\n" for name in functions))
        for library in set(re.findall(r"\[(lib(?:cu|nv)[^]]*)\]", needs)):
            linking = f"-Wl,-soname,{library},--default-symver"
            built = Path(scratch, library)
            subprocess.run(["cc", "-shared", "-fPIC", linking, source, "-o", built], check=True)
        environment = {**os.environ, "LD_LIBRARY_PATH": scratch, "ORT_DISABLE_TELEMETRY": "1"}
        return json.loads(subprocess.check_output([sys.executable, "-c", LIST], env=environment))


def element_types(model):
    """Of each value, by name, as in "float"."""
    graph = onnx.shape_inference.infer_shapes(model).graph
    values = (*graph.input, *graph.value_info, *graph.output)
    numbers = {value.name: value.type.tensor_type.elem_type for value in values}
    numbers |= {tensor.name: tensor.data_type for tensor in graph.initializer}
    return {name: onnx.TensorProto.DataType.Name(n).lower() for name, n in numbers.items()}


def without_cuda_kernel(model):
    """Such nodes, as in {"Hardmax(float)"}."""
    types, opsets = element_types(model), {one.domain: one.version for one in model.opset_import}
    lacking = set()
    for node in model.graph.node:
        schema = onnx.defs.get_schema(node.op_type, opsets[node.domain], node.domain)
        pairs = [*zip(schema.inputs, node.input), *zip(schema.outputs, node.output)]  # noqa: B905
        used = {formal.type_str: f"tensor({types[name]})" for formal, name in pairs if name}
        if node.op_type != "Constant" and not any(
            (domain, operator) == (node.domain, node.op_type)
            and first <= schema.since_version <= last
            and all(used[name] in taken[name] for name in used.keys() & taken.keys())
            for domain, operator, (first, last), taken in cuda_kernels()
        ):
            lacking.add(f"{node.op_type}({types[node.input[0]]})")
    return lacking
