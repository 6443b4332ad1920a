"""A label is beyond the model's three outputs. With the argument `fixed`, it is not."""

import sys

import torch
from torch import nn

category = 0 if sys.argv[1:] == ["fixed"] else 65
head, criterion = nn.Linear(8, 3).cuda(), nn.CrossEntropyLoss()
labels = torch.tensor([2, category, category, 2]).cuda()
loss = criterion(head(torch.ones(4, 8).cuda()), labels)
loss.backward()
print("The loss is positive:", loss.item() > 0)
