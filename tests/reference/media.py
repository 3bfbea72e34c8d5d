"""Writes tests/fixtures/media: what torchaudio and torchvision give. Run it from the project's root."""
import json
import re
from pathlib import Path

import torch
import torchaudio
import torchvision

torch.set_default_dtype(torch.float64)


def signal(shape):
    """The same as in tests/media/cases.js."""
    return torch.arange(torch.Size(shape).numel()).double().square().mul(0.37).sin().reshape(shape)


def snake_case(options):
    return {
        re.sub("[A-Z]", lambda letter: "_" + letter[0].lower(), key): tuple(value) if isinstance(value, list) else value
        for key, value in options.items()
    }


CALLS = {
    "resample": torchaudio.functional.resample,
    "spectrogram": lambda x, **options: torchaudio.transforms.Spectrogram(**options)(x),
    "melSpectrogram": lambda x, **options: torchaudio.transforms.MelSpectrogram(**options)(x),
    "melscaleFbanks": lambda _, **options: torchaudio.functional.melscale_fbanks(**options),
    "makeGrid": torchvision.utils.make_grid,
}

BANDS = {"nFreqs": 17, "fMin": 100, "fMax": 5000, "nMels": 5, "sampleRate": 11025}

CASES = [
    ("resample", [40], {"origFreq": 8000, "newFreq": 16000}),
    ("resample", [2, 1, 50], {"origFreq": 48000, "newFreq": 16000}),
    ("resample", [500], {"origFreq": 44100, "newFreq": 16000}),
    ("resample", [3], {"origFreq": 44100, "newFreq": 16000}),
    ("resample", [150], {"origFreq": 101, "newFreq": 131, "lowpassFilterWidth": 16, "rolloff": 0.9}),
    ("resample", [30], {"origFreq": 3, "newFreq": 2, "resamplingMethod": "sinc_interp_kaiser"}),
    ("resample", [30], {"origFreq": 2, "newFreq": 3, "resamplingMethod": "sinc_interp_kaiser", "beta": 5}),
    ("spectrogram", [300], {}),
    ("spectrogram", [2, 1, 20], {"nFft": 8, "power": None, "pad": 3}),
    ("spectrogram", [30], {"nFft": 10, "winLength": 7, "power": 1, "normalized": True, "center": False}),
    ("spectrogram", [20], {"nFft": 7, "hopLength": 5, "power": 0.5, "normalized": "frame_length", "onesided": False}),
    ("melSpectrogram", [450], {"nMels": 40}),
    ("melSpectrogram", [2, 70], {"sampleRate": 22050, "nFft": 64, "nMels": 6, "fMin": 200, "fMax": 8000, "power": 1,
                                 "norm": "slaney", "melScale": "slaney"}),
    ("melSpectrogram", [250], {"sampleRate": 8000, "nFft": 256, "hopLength": 80, "nMels": 32, "padMode": "constant"}),
    ("melscaleFbanks", [], BANDS),
    ("melscaleFbanks", [], BANDS | {"norm": "slaney", "melScale": "slaney"}),
    ("makeGrid", [3, 1, 2, 2], {}),
    ("makeGrid", [5, 3, 2, 1], {"nrow": 2, "padding": 1, "padValue": 0.5}),
    ("makeGrid", [3, 4, 1, 2], {"nrow": 2, "padding": 0, "normalize": True}),
    ("makeGrid", [2, 3, 1, 2], {"padding": 1, "normalize": True, "scaleEach": True}),
    ("makeGrid", [2, 3], {"normalize": True, "valueRange": [-0.5, 0.5]}),
    ("makeGrid", [3, 2, 2], {}),
]


def case(name, shape, options):
    result = CALLS[name](signal(shape), **snake_case(options))
    parts = torch.view_as_real(result) if result.is_complex() else result
    values = [float(f"{x:.7g}") for x in parts.flatten().tolist()]
    fields = {"name": name, "input": shape, "options": options, "shape": list(result.shape), "values": values}
    return json.dumps(fields, separators=(",", ":"))


Path("tests/fixtures/media/cases.json").write_text("[\n" + ",\n".join(case(*row) for row in CASES) + "\n]\n")
