"""The baselines of the Licon paper: `roberta-c`, `roberta-d`, `roberta-mnli` and `cnn-lstm`."""
