"""A "GPU" that is onnxruntime's CPU behind a fault, for computers that have none."""

import onnxruntime

from exports import loader


def install_gpu(monkeypatch, fault):
    """Sessions that ask for CUDA get it, and pass their input through `fault` first."""

    class Session(onnxruntime.InferenceSession):
        def __init__(self, model, options, providers, **more):
            self.on_gpu = loader.CUDA in str(providers)
            super().__init__(model, options, [loader.CPU], **more)

        def get_providers(self):
            return [loader.CUDA] * self.on_gpu + [loader.CPU]

        def run(self, names, inputs, options=None):
            if self.on_gpu:
                inputs = {name: fault(value) for name, value in inputs.items()}
            return super().run(names, inputs, options)

    monkeypatch.setattr(onnxruntime, "InferenceSession", Session)
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [loader.CUDA, loader.CPU])
    monkeypatch.setattr(onnxruntime, "preload_dlls", lambda: None)
    monkeypatch.setattr(loader, "gpu_present", lambda: True)
