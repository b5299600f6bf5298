"""First-person videos of kitchen episodes, with their ground truth. Only `renderer` needs the `render` extra."""
