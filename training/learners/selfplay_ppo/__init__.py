"""Self-play PPO in numpy."""
