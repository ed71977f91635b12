"""The ways to run the graph of stages: whole or a stage at a time, here or in a pod."""
