"""The record of experiments: results, MLflow runs and the model registry."""
