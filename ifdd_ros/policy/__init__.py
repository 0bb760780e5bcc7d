"""The learner from Python: frozen policies, online learning, promotion and checkpoints."""
