"""The audit: known effects planted in a study's own reviews, and the checks that need many refits."""

from causal_tasks.stages.audit.stage import audit

__all__ = ["audit"]
