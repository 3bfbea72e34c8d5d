"""Ten Adam steps of the example's network. Run from the project's root."""
import gzip
import json

import numpy as np
import torch
from torch import nn

STEPS, BATCH = 10, 64


def read(name, header):
    with gzip.open(f"examples/fashion-mnist/sample/train-{name}-ubyte.gz") as file:
        return torch.tensor(np.frombuffer(file.read(), np.uint8, offset=header))


images = (read("images-idx3", 16).view(-1, 1, 28, 28) / 255 - 0.286) / 0.353
labels = read("labels-idx1", 8).long()

torch.manual_seed(0)
model = nn.Sequential(
    nn.Conv2d(1, 16, 3, padding=1), nn.BatchNorm2d(16), nn.ReLU(), nn.MaxPool2d(2),
    nn.Conv2d(16, 32, 3, padding=1), nn.BatchNorm2d(32), nn.ReLU(), nn.MaxPool2d(2),
    nn.Flatten(), nn.Linear(32 * 7 * 7, 10),
)
np.savez("tests/fixtures/training/weights.npz", **{k: v.numpy() for k, v in model.state_dict().items()})

optimizer = torch.optim.Adam(model.parameters(), lr=1e-3)
losses = []
for step in range(STEPS):
    rows = slice(step * BATCH, (step + 1) * BATCH)
    loss = nn.functional.cross_entropy(model(images[rows]), labels[rows])
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    losses.append(loss.item())

with open("tests/fixtures/training/losses.json", "w") as file:
    json.dump({"torch": torch.__version__, "batchSize": BATCH, "losses": losses}, file, indent=2)
    file.write("\n")
