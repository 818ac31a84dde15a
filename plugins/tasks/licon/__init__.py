"""A reconstruction of Licon (Yu et al., 2023), whose own data was never released."""
