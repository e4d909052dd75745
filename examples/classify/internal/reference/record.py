"""Records the logits that the tests expect, from transformers on PyTorch.

pip install -r requirements.txt && python record.py
"""

import json
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from transformers import ConvNextImageProcessorPil, ResNetForImageClassification

MODEL = "microsoft/resnet-50"
OUTPUT = Path(__file__).with_name("reference.json")


def pattern(height: int, width: int) -> NDArray[np.uint8]:
    """Rings and stripes, as [height, width, 3]. Pattern in reference.go draws the same."""
    y, x = np.mgrid[:height, :width]
    rings = ((x - 90) ** 2 + (y - 120) ** 2) // 16
    return (np.stack([rings, 3 * x + y, x * y // 64], -1) % 256).astype(np.uint8)


def main() -> None:
    """Writes the logits of a batch of two tensors, and of a picture."""
    model = ResNetForImageClassification.from_pretrained(MODEL).eval()
    processor = ConvNextImageProcessorPil.from_pretrained(MODEL)
    batch = torch.from_numpy(pattern(448, 224)).view(2, 224, 224, 3).permute(0, 3, 1, 2) / 64 - 2
    picture = processor(Image.fromarray(pattern(300, 437)), return_tensors="pt")["pixel_values"]
    with torch.inference_mode():
        logits = {
            name: model(x).logits.double().round(decimals=5).flatten().tolist()
            for name, x in {"batch": batch, "picture": picture}.items()
        }
    OUTPUT.write_text(json.dumps(logits, separators=(",", ":")) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
