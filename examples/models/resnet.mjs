// ResNet-18, with the field names of timm and torchvision, so that their files load unchanged.
import * as rl from 'rushlight';

const { nn } = rl;
const F = nn.functional;

const conv = (inputs, outputs, size, stride) =>
  new nn.Conv2d(inputs, outputs, size, { stride, padding: (size - 1) / 2, bias: false });

class BasicBlock extends nn.Module {
  constructor(inputs, outputs, stride) {
    super();
    this.conv1 = conv(inputs, outputs, 3, stride);
    this.bn1 = new nn.BatchNorm2d(outputs);
    this.conv2 = conv(outputs, outputs, 3, 1);
    this.bn2 = new nn.BatchNorm2d(outputs);
    this.downsample =
      stride === 1
        ? new nn.Identity()
        : new nn.Sequential(conv(inputs, outputs, 1, stride), new nn.BatchNorm2d(outputs));
  }

  forward(x) {
    return rl.scope(() => {
      const hidden = this.bn1.forward(this.conv1.forward(x)).relu_();
      return this.bn2.forward(this.conv2.forward(hidden)).add_(this.downsample.forward(x)).relu_();
    });
  }
}

const stage = (inputs, outputs, stride) =>
  new nn.Sequential(new BasicBlock(inputs, outputs, stride), new BasicBlock(outputs, outputs, 1));

export class ResNet18 extends nn.Module {
  constructor(classes = 1000) {
    super();
    this.conv1 = conv(3, 64, 7, 2);
    this.bn1 = new nn.BatchNorm2d(64);
    this.layer1 = stage(64, 64, 1);
    this.layer2 = stage(64, 128, 2);
    this.layer3 = stage(128, 256, 2);
    this.layer4 = stage(256, 512, 2);
    this.fc = new nn.Linear(512, classes);
  }

  /** From images of [batch, 3, height, width] to logits of [batch, classes]. */
  forward(images) {
    return rl.scope(() => {
      let x = this.bn1.forward(this.conv1.forward(images)).relu_();
      x = F.maxPool2d(x, 3, { stride: 2, padding: 1 });
      for (const layer of [this.layer1, this.layer2, this.layer3, this.layer4]) {
        x = layer.forward(x);
      }
      return this.fc.forward(x.mean([2, 3]));
    });
  }
}
