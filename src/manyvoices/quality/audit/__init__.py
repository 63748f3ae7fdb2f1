"""The label audit: finds transcripts that belong to someone else. See docs/label-audit.md."""
