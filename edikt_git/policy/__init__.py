"""Config, criteria and rules, as one tree has them."""
