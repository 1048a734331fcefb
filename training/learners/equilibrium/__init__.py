"""Sampled regret matching, for games with secrets."""
