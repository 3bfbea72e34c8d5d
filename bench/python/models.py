"""The training steps of bench/models.mjs in PyTorch. Each function returns the parts and the step."""

import torch
import torch.nn.functional as F
from torch import nn


def with_adam(parts, loss):
    optimizer = torch.optim.Adam([p for part in parts for p in part.parameters()], lr=1e-4)

    def step():
        optimizer.zero_grad()
        loss().backward()
        optimizer.step()

    return parts, step


def mlp(*sizes):
    layers = [layer for a, b in zip(sizes, sizes[1:]) for layer in (nn.Linear(a, b), nn.ReLU())]
    return nn.Sequential(*layers[:-1])


def gpt():
    batch, time, width, heads, words = 12, 64, 128, 4, 65
    embed, place = nn.Embedding(words, width), nn.Embedding(time, width)
    blocks = [
        (
            nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width)),
            nn.Linear(width, width),
            nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width)),
        )
        for _ in range(4)
    ]
    head = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, words))
    tokens, following = torch.randint(words, [batch, time]), torch.randint(words, [batch * time])

    def loss():
        x = embed(tokens) + place(torch.arange(time))
        for mix, project, feed in blocks:
            q, k, v = (t.view(batch, time, heads, -1).transpose(1, 2) for t in mix(x).split(width, 2))
            attended = F.scaled_dot_product_attention(q, k, v, is_causal=True)
            x = x + project(attended.transpose(1, 2).reshape(batch, time, width))
            x = x + feed(x)
        return F.cross_entropy(head(x).view(-1, words), following)

    return with_adam([embed, place, head, *sum(blocks, ())], loss)


def recurrent(kind):
    time, batch, width, words = 35, 20, 128, 256
    embed, core, head = nn.Embedding(words, width), kind(width, width, 2), nn.Linear(width, words)
    tokens, following = torch.randint(words, [time, batch]), torch.randint(words, [time * batch])
    return with_adam(
        [embed, core, head], lambda: F.cross_entropy(head(core(embed(tokens))[0]).view(-1, words), following)
    )


def lstm():
    return recurrent(nn.LSTM)


def gru():
    return recurrent(nn.GRU)


def critic(normalizes):
    layers = []
    for i, channels in enumerate([3, 32, 64]):
        norm = [nn.BatchNorm2d(32 << i)] if normalizes and i else []
        layers += [nn.Conv2d(channels, 32 << i, 4, 2, 1), *norm, nn.LeakyReLU(0.2)]
    return nn.Sequential(*layers, nn.Conv2d(128, 1, 4))


def dcgan():
    layers = []
    for i, channels in enumerate([100, 128, 64]):
        stride, padding = (2, 1) if i else (1, 0)
        layers += [nn.ConvTranspose2d(channels, 128 >> i, 4, stride, padding), nn.BatchNorm2d(128 >> i), nn.ReLU()]
    generator = nn.Sequential(*layers, nn.ConvTranspose2d(32, 3, 4, 2, 1), nn.Tanh())
    judge = critic(True)
    real = fake = torch.randn(32, 3, 32, 32)

    def loss(images, label):
        return F.binary_cross_entropy_with_logits(judge(images).view(-1), torch.full([32], label))

    turns = [
        with_adam([judge], lambda: loss(real, 1.0) + loss(fake.detach(), 0.0)),
        with_adam([generator], lambda: loss(fake, 1.0)),
    ]

    def step():
        nonlocal fake
        fake = generator(torch.randn(32, 100, 1, 1))
        for _, turn in turns:
            turn()

    return [generator, judge], step


def penalty():
    judge = critic(False)
    real, fake = torch.randn(16, 3, 32, 32), torch.randn(16, 3, 32, 32)

    def loss():
        between = real.lerp(fake, torch.rand(16, 1, 1, 1)).requires_grad_()
        (slope,) = torch.autograd.grad(judge(between).sum(), [between], create_graph=True)
        excess = (slope.flatten(1).norm(2, 1) - 1).square().mean()
        return judge(fake).mean() - judge(real).mean() + 10 * excess

    return with_adam([judge], loss)


def vae():
    encoder, decoder = mlp(784, 400, 40), mlp(20, 400, 784)
    x = torch.rand(128, 784)

    def loss():
        mean, log_variance = encoder(x).chunk(2, 1)
        code = mean + (log_variance * 0.5).exp() * torch.randn_like(mean)
        divergence = (log_variance + 1 - mean.square() - log_variance.exp()).sum() * -0.5
        return F.binary_cross_entropy(decoder(code).sigmoid(), x, reduction="sum") + divergence

    return with_adam([encoder, decoder], loss)


def unet():
    def half(a, b):
        return nn.Sequential(nn.GroupNorm(8, a), nn.SiLU(), nn.Conv2d(a, b, 3, 1, 1))

    def residual(block, x, t):
        first, timed, second, skip = block
        return second(first(x) + timed(t).view(8, -1, 1, 1)) + skip(x)

    blocks = [(half(a, b), nn.Linear(64, b), half(b, b), nn.Conv2d(a, b, 1)) for a, b in [(32, 32), (32, 64), (96, 32)]]
    clock, enter, down, leave = mlp(1, 64, 64), nn.Conv2d(3, 32, 3, 1, 1), nn.Conv2d(32, 32, 3, 2, 1), half(32, 3)
    images = torch.randn(8, 3, 32, 32)

    def loss():
        noise, t = torch.randn_like(images), clock(torch.rand(8, 1))
        top = residual(blocks[0], enter(images + noise), t)
        bottom = residual(blocks[1], down(top), t)
        joined = torch.cat([top, F.interpolate(bottom, scale_factor=2)], 1)
        return F.mse_loss(leave(residual(blocks[2], joined, t)), noise)

    return with_adam([clock, enter, down, leave, *sum(blocks, ())], loss)


def mobilenet():
    def conv(a, b, kernel, stride=1, groups=1):
        return nn.Conv2d(a, b, kernel, stride, kernel // 2, groups=groups, bias=False), nn.BatchNorm2d(b)

    widths = [16, 24, 24, 32, 32, 64, 64]
    blocks = [
        nn.Sequential(
            *conv(a, 6 * a, 1), nn.ReLU6(), *conv(6 * a, 6 * a, 3, 1 if a == b else 2, 6 * a), nn.ReLU6(), *conv(6 * a, b, 1)
        )
        for a, b in zip(widths, widths[1:])
    ]
    stem, head = nn.Sequential(*conv(3, 16, 3, 2), nn.ReLU6()), mlp(64, 10)
    images, labels = torch.randn(16, 3, 64, 64), torch.randint(10, [16])

    def loss():
        x = stem(images)
        for i, block in enumerate(blocks):
            x = x + block(x) if i % 2 else block(x)
        return F.cross_entropy(head(x.mean([2, 3])), labels)

    return with_adam([stem, head, *blocks], loss)


def policy():
    actor, judge = mlp(8, 64, 64, 4), mlp(8, 64, 64, 1)
    states, actions, returns = torch.randn(64, 8), torch.randint(4, [64, 1]), torch.randn(64, 1)

    def loss():
        ratio = (actor(states).log_softmax(1).gather(1, actions) + 1.4).exp()
        gain = torch.minimum(ratio * returns, ratio.clamp(0.8, 1.2) * returns)
        return F.mse_loss(judge(states), returns) - gain.mean()

    return with_adam([actor, judge], loss)
