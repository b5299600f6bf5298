"""From a scenario to an inference problem: belief tracking and the agent models. It does not import torch."""
